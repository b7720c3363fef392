//! Sizes as users write them.

/// Bytes, from a number with an optional `K`, `M`, `G` or `T`, which are powers of 1024: `512M`, `1.5GiB`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(|letter: char| letter.is_alphabetic()).unwrap_or(text.len()));
    let unit = unit.to_ascii_uppercase();
    let unit = unit.strip_suffix("IB").or(unit.strip_suffix('B')).unwrap_or(&unit);
    match (number.trim().parse::<f64>(), ["", "K", "M", "G", "T"].iter().position(|&known| known == unit)) {
        (Ok(number), Some(power)) if number >= 0.0 => Ok((number * 1024f64.powi(power as i32)) as u64),
        _ => Err(format!("`{}` is not a size such as 512M or 4G", text.escape_debug())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_binary() {
        assert_eq!(["7", "2k", "1.5 MiB", "4GB"].map(parse_size), [7, 2048, 3 << 19, 4 << 30].map(Ok));
        assert!(["", "G", "-1M", "1X", "inf"].iter().all(|text| parse_size(text).is_err()));
    }
}
