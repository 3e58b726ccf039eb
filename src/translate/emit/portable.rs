//! A backend's operations, under the names that `<litmus.h>` gives them.

use std::fmt::Write;

use itertools::{Itertools, iproduct};
use strum::VariantArray;

use super::{FLAG_TYPE, Layer, atomic_type, function_name};
use crate::program::{Operation, Width};
use crate::translate::toolchain::Operations;

/// `lit_read_u32` becomes `litmus_read_u32`. One that the backend lacks stays undeclared.
pub(crate) fn portable_operations(layer: &Layer) -> Operations {
    let all = iproduct!(Operation::VARIANTS.iter().copied(), Width::ALL.iter().copied());
    let present = all.filter(|&(operation, width)| layer.require(operation, width).is_ok());
    let functions = present.map(|(operation, width)| function_name(operation, width));
    let types = Width::ALL.iter().map(|&width| atomic_type(width)).chain([FLAG_TYPE.to_owned()]);
    let mut header = format!(
        "#ifdef __cplusplus\n#error \"the operations of <litmus.h> are for C\"\n#endif\n\
         #pragma GCC diagnostic push\n{}#pragma GCC diagnostic pop\n\n",
        layer.header()
    );
    for name in types.chain(functions).unique() {
        let _ = writeln!(header, "#define {} {name}", name.replacen("lit_", "litmus_", 1));
    }
    Operations { header, flags: layer.cflags() }
}
