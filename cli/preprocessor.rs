//! The options of every command that reads source: `-I` and `-D`.

use std::path::PathBuf;

use ipu_asm::Options;
use ipu_devtools::Overrides;
use ipu_isa::Target;

#[derive(Debug, Default, PartialEq, clap::Args)]
pub struct Preprocessor {
    /// Search this directory for included files
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<PathBuf>,
    /// Define a preprocessor macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = define)]
    defines: Vec<String>,
}

fn define(text: &str) -> Result<String, String> {
    ipu_asm::check_define(text).map(|()| text.to_owned())
}

impl Preprocessor {
    /// The settings of an assembly.
    pub fn options(&self, target: Option<Target>) -> Options {
        let mut options = Options::new(target.unwrap_or_default());
        options.include_dirs.clone_from(&self.includes);
        options.defines.clone_from(&self.defines);
        options
    }

    /// The same, in place of a case's own.
    pub fn overrides(&self, target: Option<Target>) -> Overrides {
        let mut overrides = Overrides::default();
        overrides.target = target;
        overrides.includes.clone_from(&self.includes);
        overrides.defines.clone_from(&self.defines);
        overrides
    }
}
