//! What the fuzz targets share. `scripts/fuzz` runs them.

use irmill_ir::Module;

/// Whatever a reader accepts and the verifier passes can be written in both formats.
pub fn write_if_valid(module: &Module) {
    if irmill_ir::verify(module).is_ok() {
        assert!(!irmill_text::print(module).contains(&0), "text holds no NUL");
        assert!(irmill_bitcode::is_bitcode(&irmill_bitcode::write(module)));
    }
}
