use png::{AdaptiveFilterType, ColorType, Compression, Decoder, Encoder, FilterType, Transformations};

fn checksum(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
}

#[no_mangle]
pub extern "C" fn main() -> i32 {
    let (width, height) = (800u32, 600u32);
    for color in [ColorType::Grayscale, ColorType::Rgb, ColorType::Rgba] {
        let samples = color.samples() as u32;
        let shade = |i: u32| i / samples % width / 7 + i / samples / width / 5 * (i % samples) + (i.wrapping_mul(2654435761) >> 30);
        let pixels: Vec<u8> = (0..width * height * samples).map(|i| shade(i) as u8).collect();
        for filter in [FilterType::NoFilter, FilterType::Sub, FilterType::Up, FilterType::Avg, FilterType::Paeth] {
            let mut file = Vec::new();
            let mut encoder = Encoder::new(&mut file, width, height);
            encoder.set_color(color);
            encoder.set_filter(filter);
            encoder.set_compression(if filter == FilterType::Up { Compression::Default } else { Compression::Fast });
            if filter == FilterType::NoFilter {
                encoder.set_adaptive_filter(AdaptiveFilterType::Adaptive);
            }
            encoder.write_header().unwrap().write_image_data(&pixels).unwrap();

            let mut decoder = Decoder::new(&file[..]);
            decoder.set_transformations(Transformations::ALPHA);
            let mut reader = decoder.read_info().unwrap();
            let mut decoded = vec![0; reader.output_buffer_size()];
            reader.next_frame(&mut decoded).unwrap();
            println!("{} {:x}", file.len(), checksum(&decoded));
        }
    }
    0
}
