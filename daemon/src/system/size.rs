//! Sizes as users write them.

/// Bytes, from a number with an optional `K`, `M`, `G` or `T`, which are powers of 1024: `512M`, `1.5GiB`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let size = parse_size::Config::new().with_binary().parse_size(text);
    size.map_err(|_| format!("`{}` is not a size such as 512M or 4G", text.escape_debug()))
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
