//! Numbers, seven bits to a byte (LEB128). An outcome's values are mostly small, and a test can have
//! hundreds of thousands of outcomes.

pub(crate) fn pack(numbers: impl IntoIterator<Item = u64>, bytes: &mut Vec<u8>) {
    for mut number in numbers {
        while number >= 0x80 {
            bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        bytes.push(number as u8);
    }
}

pub(crate) fn unpack(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let groups = bytes.split_inclusive(|&byte| byte < 0x80);
    groups.map(|group| group.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}
