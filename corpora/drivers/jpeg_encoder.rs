use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

#[no_mangle]
pub extern "C" fn main() -> i32 {
    let (width, height) = (1600u32, 1200u32);
    let shade = |i: u32| (i / 3 % width / 7 + i / 3 / width / 5 * (i % 3) + (i.wrapping_mul(2654435761) >> 28)) as u8;
    let pixels: Vec<u8> = (0..width * height * 3).map(shade).collect();
    for (quality, sampling) in [(50, SamplingFactor::F_2_2), (75, SamplingFactor::F_2_1), (95, SamplingFactor::F_1_1)] {
        for is_progressive in [false, true] {
            let mut file = Vec::new();
            let mut encoder = Encoder::new(&mut file, quality);
            encoder.set_sampling_factor(sampling);
            encoder.set_progressive(is_progressive);
            encoder.set_optimized_huffman_tables(is_progressive);
            encoder.encode(&pixels, width as u16, height as u16, ColorType::Rgb).unwrap();
            println!("{} {:x}", file.len(), file.iter().fold(0u32, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into())));
        }
    }
    0
}
