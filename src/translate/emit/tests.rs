use strum::VariantArray;

use super::*;
use crate::program::Operation;

#[test]
fn a_users_text_stays_text() {
    assert_eq!(comment("a */ b /* c ??/\nd\\"), "/* a * / b / * c ? ?/ d\\ */");
    assert_eq!(string_literal("\"\\ ??/ %s\n1é"), r#""\"\\ \?\?/ %s\0121\303\251""#);
}

#[test]
fn a_function_is_traced_to_its_operation() {
    for &operation in Operation::VARIANTS {
        assert_eq!(operation_of(&function_name(operation, Width::U16)), Some(operation));
    }
    assert_eq!(operation_of("lit_opaque"), None);
}
