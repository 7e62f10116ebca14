//! Reads canonical CBOR. It uses no library, because the TRACE format fixes which fault is reported first and no
//! general CBOR library follows that order.

use super::reason::Reason::{MalformedEnvelope, NoncanonicalCbor};
use super::reason::{Checked, require};

const MAX_DEPTH: usize = 16;
const MAX_ITEMS: usize = 4096;

/// A CBOR item, with only as much detail as checking an envelope needs.
pub(super) enum Item<'a> {
    Bytes(&'a [u8]),
    Array(Vec<Item<'a>>),
    EmptyMap,
    Tagged(u64, Box<Item<'a>>),
    Other,
}

pub(super) fn read(input: &[u8]) -> Checked<Item<'_>> {
    let mut reader = Reader { rest: input, size: input.len(), items: 0 };
    let item = reader.item(0)?;
    require(reader.rest.is_empty(), NoncanonicalCbor)?;
    Ok(item)
}

/// A byte string (major type 2) or a text string (3), with its shortest head.
pub(super) fn string(major: u8, content: &[u8]) -> Vec<u8> {
    let major = major << 5;
    let [b3, b2, b1, b0] = (content.len() as u32).to_be_bytes();
    let head: &[u8] = match content.len() {
        0..24 => &[major | b0],
        24..0x100 => &[major | 24, b0],
        0x100..0x1_0000 => &[major | 25, b1, b0],
        _ => &[major | 26, b3, b2, b1, b0],
    };
    [head, content].concat()
}

struct Reader<'a> {
    rest: &'a [u8],
    size: usize,
    items: usize,
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Checked<&'a [u8]> {
        self.rest.split_off(..length).ok_or(MalformedEnvelope)
    }

    fn unsigned(&mut self, length: usize) -> Checked<u64> {
        Ok(self.take(length)?.iter().fold(0, |value, byte| value << 8 | u64::from(*byte)))
    }

    fn count(&self, argument: u64) -> Checked<usize> {
        usize::try_from(argument).ok().filter(|count| *count <= self.size).ok_or(MalformedEnvelope)
    }

    fn item(&mut self, depth: usize) -> Checked<Item<'a>> {
        self.items += 1;
        require(depth <= MAX_DEPTH && self.items <= MAX_ITEMS, MalformedEnvelope)?;
        let first = self.unsigned(1)?;
        let (major, info) = (first >> 5, first & 31);
        let argument = match info {
            0..24 => info,
            24..28 => self.unsigned(1 << (info - 24))?,
            31 if major < 7 => return Err(NoncanonicalCbor),
            _ => return Err(MalformedEnvelope),
        };
        if major == 7 {
            return check_simple(info, argument).map(|()| Item::Other);
        }
        let least = match info {
            0..24 => 0,
            24 => 24,
            _ => 1 << (8 << (info - 25)),
        };
        require(argument >= least, NoncanonicalCbor)?;
        match major {
            2 => self.take(self.count(argument)?).map(Item::Bytes),
            3 => str::from_utf8(self.take(self.count(argument)?)?).map(|_| Item::Other).map_err(|_| MalformedEnvelope),
            4 => (0..self.count(argument)?).map(|_| self.item(depth + 1)).collect::<Checked<_>>().map(Item::Array),
            5 => self.map(self.count(argument)?, depth),
            6 => Ok(Item::Tagged(argument, Box::new(self.item(depth + 1)?))),
            _ => Ok(Item::Other),
        }
    }

    fn map(&mut self, pairs: usize, depth: usize) -> Checked<Item<'a>> {
        let mut previous_key: &[u8] = &[];
        for _ in 0..pairs {
            let start = self.rest;
            self.item(depth + 1)?;
            let key = start.get(..start.len() - self.rest.len()).unwrap_or_default();
            require(key > previous_key, NoncanonicalCbor)?;
            previous_key = key;
            self.item(depth + 1)?;
        }
        Ok(if pairs == 0 { Item::EmptyMap } else { Item::Other })
    }
}

fn check_simple(info: u64, argument: u64) -> Checked {
    match info {
        24 => require(argument >= 32, MalformedEnvelope),
        26 => {
            let value = f32::from_bits(argument as u32);
            require(!value.is_nan() && !fits_half(value), NoncanonicalCbor)
        }
        27 => {
            let value = f64::from_bits(argument);
            require(!value.is_nan() && f64::from(value as f32) != value, NoncanonicalCbor)
        }
        _ => Ok(()),
    }
}

/// A 16-bit float is a multiple of 2^-24 up to 65504, with at most 11 significant bits.
fn fits_half(value: f32) -> bool {
    let steps = f64::from(value.abs()) * f64::from(1 << 24);
    let whole = steps as u64;
    value.is_infinite()
        || (value.abs() <= 65504.0 && steps.fract() == 0.0 && whole.leading_zeros() + whole.trailing_zeros() >= 64 - 11)
}
