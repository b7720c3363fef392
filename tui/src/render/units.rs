//! Numbers as people like to read them.

/// `1,234,567`
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 module`, `2 modules`
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// Three digits, in the first unit that needs no more; each unit is a thousand of the one before.
fn scaled(mut number: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while number >= 999.5 && unit + 1 < units.len() {
        (number, unit) = (number / 1e3, unit + 1);
    }
    let decimals = usize::from(number < 9.995) + usize::from(number < 99.95);
    format!("{number:.decimals$}{}", units[unit])
}

/// `12.3 ms`
pub fn time(seconds: f64) -> String {
    scaled(seconds * 1e6, &[" µs", " ms", " s"])
}

/// Like [`time`] below a minute, then `2m 05s` and `1h 06m`.
pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        ..60 => time(seconds),
        whole @ ..3600 => format!("{}m {:02}s", whole / 60, whole % 60),
        whole => format!("{}h {:02}m", whole / 3600, whole / 60 % 60),
    }
}

/// `2026-05-04 13:07`, in UTC, of seconds since the Unix epoch. Empty for zero.
pub fn date(seconds: u64) -> String {
    const LAST_OF_9999: u64 = 253_402_300_799;
    let moment = std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds.min(LAST_OF_9999));
    let text = humantime::format_rfc3339_seconds(moment).to_string();
    if seconds == 0 { String::new() } else { text[..16].replace('T', " ") }
}

/// `67.1 MB`
pub fn bytes(count: u64) -> String {
    scaled(count as f64, &[" B", " kB", " MB", " GB", " TB", " PB", " EB"])
}

/// `1.23 M`
pub fn rounded(number: u64) -> String {
    if number < 1000 { number.to_string() } else { scaled(number as f64, &["", " k", " M", " G"]) }
}

/// Zero if there is no whole.
pub fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { 100.0 * part / whole } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_digits_at_the_edges_of_units() {
        let times = [0.0, 9.996e-6, 0.000_999_6, 0.0123, 4000.0].map(time);
        assert_eq!(times, ["0.00 µs", "10.0 µs", "1.00 ms", "12.3 ms", "4000 s"]);
        assert_eq!([59.4, 59.6, 3599.0, 4000.0].map(duration), ["59.4 s", "1m 00s", "59m 59s", "1h 06m"]);
        assert_eq!([counted(1, "module"), counted(1234, "module")], ["1 module", "1,234 modules"]);
    }
}
