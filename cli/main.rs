//! The `ipu` program.

fn main() -> std::process::ExitCode {
    ipu::main(std::env::args_os().collect()).into()
}
