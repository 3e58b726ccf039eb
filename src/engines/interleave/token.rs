//! A schedule as text that can be pasted back.
//!
//! It is hexadecimal: a version, the thread that makes each access, and a checksum, one byte each.

use std::fmt;
use std::str::FromStr;

use super::world::MAX_STEPS;

const VERSION: u8 = 1;

/// The thread that makes each access of an interleaving, in turn.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Token(pub(super) Vec<u8>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum TokenError {
    #[error("this is not a schedule token, or it was cut or mistyped: copy it whole from under the failure")]
    Damaged,
    #[error("this token is of version {0}, and this litmus reads version {VERSION}: run the test again")]
    Version(u8),
}

/// It notices any one changed byte, and most that are lost or swapped.
fn checksum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0x5a, |sum: u8, &byte| sum.wrapping_mul(37).wrapping_add(byte).wrapping_add(1))
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = vec![VERSION];
        bytes.extend(&self.0);
        bytes.push(checksum(&bytes));
        f.write_str(&hex::encode(bytes))
    }
}

impl FromStr for Token {
    type Err = TokenError;

    fn from_str(text: &str) -> Result<Token, TokenError> {
        let bytes = hex::decode(text.trim()).map_err(|_| TokenError::Damaged)?;
        match bytes.split_last() {
            Some((&sum, body @ [version, threads @ ..]))
                if sum == checksum(body) && threads.len() <= MAX_STEPS =>
            {
                if *version == VERSION {
                    Ok(Token(threads.to_vec()))
                } else {
                    Err(TokenError::Version(*version))
                }
            }
            _ => Err(TokenError::Damaged),
        }
    }
}
