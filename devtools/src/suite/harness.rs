//! Case files as the tests of a crate.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

use super::report::Status;
use super::{Settings, Suite, run_file};

/// Runs the cases in `paths` as `cargo test` runs tests: one for each file, named by its path.
///
/// Call it from the `main` of a test target that has `harness = false`. Cargo starts that in the
/// package's directory. With `IPU_BLESS=1` in the environment, the counts are blessed. Finding no
/// case is a failed test.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     ipu_devtools::suite::cargo_test(["kernels"])
/// }
/// ```
pub fn cargo_test(paths: impl IntoIterator<Item: AsRef<Path>>) -> ExitCode {
    let trials = match Suite::find(paths) {
        Ok(suite) => {
            for path in suite.others {
                eprintln!(
                    "warning: passing over {}, which is not a case",
                    path.display()
                );
            }
            suite.cases.into_iter().map(trial).collect()
        }
        Err(error) => vec![Trial::test("find the cases", || Err(error.into()))],
    };
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trial(path: PathBuf) -> Trial {
    Trial::test(path.display().to_string(), move || {
        let settings = Settings {
            bless: std::env::var_os("IPU_BLESS").is_some_and(|value| value == "1"),
            ..Settings::default()
        };
        let report = run_file(&path, &settings);
        if report.status() >= Status::Failed {
            return Err(report.details(false).into());
        }
        // The harness has no other way to show what a test that passes has to say.
        if report.blessed || !report.warnings.is_empty() {
            eprint!("{}", report.text(false));
        }
        Ok(())
    })
}
