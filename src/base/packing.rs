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
    let mut bytes = bytes.iter();
    std::iter::from_fn(move || {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = *bytes.next()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
    })
}
