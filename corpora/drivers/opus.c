#include "opus.h"
#include "sample.h"

enum { RATE = 48000, FRAME = 960, FRAMES = 250 };

// Two gliding sawtooth tones and some noise.
static void sing(opus_int16 *samples, int frame) {
  for (uint32_t i = 0; i < FRAME; i++) {
    uint32_t at = frame * FRAME + i, pitch = 200 + frame % 40 * 6;
    samples[2 * i] = (int16_t)(at * pitch) / 6 + (int)(next_random() % 600) - 300;
    samples[2 * i + 1] = (int16_t)(at * (pitch + 97)) / 9 + samples[2 * i] / 2;
  }
}

static void round_trip(int application, int bit_rate) {
  OpusEncoder *encoder = opus_encoder_create(RATE, 2, application, NULL);
  OpusDecoder *decoder = opus_decoder_create(RATE, 2, NULL);
  opus_encoder_ctl(encoder, OPUS_SET_BITRATE(bit_rate));
  unsigned bytes = 0, sum = 0;
  for (int frame = 0; frame < FRAMES; frame++) {
    opus_int16 samples[2 * FRAME];
    unsigned char packet[1500];
    sing(samples, frame);
    int size = opus_encode(encoder, samples, FRAME, packet, sizeof packet);
    int is_lost = frame % 50 == 49;
    if (size < 0 || opus_decode(decoder, is_lost ? NULL : packet, size, samples, FRAME, 0) != FRAME) exit(1);
    bytes += size, sum = sum * 31 + checksum(samples, sizeof samples);
  }
  printf("%u %x\n", bytes, sum);
  opus_encoder_destroy(encoder);
  opus_decoder_destroy(decoder);
}

int main(void) {
  round_trip(OPUS_APPLICATION_VOIP, 12000);
  round_trip(OPUS_APPLICATION_VOIP, 32000);
  round_trip(OPUS_APPLICATION_AUDIO, 64000);
  round_trip(OPUS_APPLICATION_AUDIO, 192000);
}
