//! A PNG file as pixels, and whether two pixels differ by more than antialiasing.

use std::io::Cursor;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::limits::IMAGE_PIXELS;

pub(super) type Colour = [u8; 3];

/// Rounding in gradients and shadows stays below this, in each channel.
const ROUNDING: u8 = 3;
/// An edge that is smoothed another way stays below this. One that moved by a whole pixel does not.
const SMOOTHING: u8 = 96;

pub(super) struct Picture {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Colour>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum PictureError {
    #[error("the screenshot is damaged: {0}")]
    NotBase64(#[from] base64::DecodeError),
    #[error("the screenshot is damaged: {0}")]
    NotPng(#[from] png::DecodingError),
    #[error("the screenshot is {width} × {height}, past the limit of {IMAGE_PIXELS} pixels")]
    TooLarge { width: usize, height: usize },
}

impl Picture {
    pub fn decode(base64: &str) -> Result<Self, PictureError> {
        let bytes = BASE64_STANDARD.decode(base64)?;
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info()?;
        let (width, height) = (reader.info().width as usize, reader.info().height as usize);
        check_size(width, height)?;
        let mut samples = vec![0; reader.output_buffer_size().unwrap_or_default()];
        let frame = reader.next_frame(&mut samples)?;
        let colour = |pixel: &[u8]| pixel.first_chunk().copied().unwrap_or([pixel[0]; 3]);
        Ok(Self {
            width,
            height,
            pixels: samples.chunks_exact(frame.color_type.samples()).map(colour).collect(),
        })
    }

    pub fn encode(&self) -> String {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        // Writing to memory fails only for a size that does not match the pixels.
        let _ =
            encoder.write_header().and_then(|mut writer| writer.write_image_data(self.pixels.as_flattened()));
        BASE64_STANDARD.encode(bytes)
    }

    pub fn at(&self, x: usize, y: usize) -> Option<Colour> {
        (x < self.width && y < self.height).then(|| self.pixels[y * self.width + x])
    }

    /// Whether `colour` is a blend of the colours around a pixel, as a smoothed edge is.
    fn could_blend(&self, colour: Colour, x: usize, y: usize) -> bool {
        let around = (y.saturating_sub(1)..=y + 1)
            .flat_map(|y| (x.saturating_sub(1)..=x + 1).filter_map(move |x| self.at(x, y)));
        (0..3).all(|channel| {
            let mut values = around.clone().map(|near| near[channel]);
            values.clone().any(|value| value <= colour[channel])
                && values.any(|value| value >= colour[channel])
        })
    }

    pub fn differs_at(&self, other: &Self, x: usize, y: usize) -> bool {
        let (ours, theirs) = match (self.at(x, y), other.at(x, y)) {
            (Some(ours), Some(theirs)) if ours != theirs => (ours, theirs),
            (ours, theirs) => return ours != theirs,
        };
        let distance = (0..3).map(|channel| ours[channel].abs_diff(theirs[channel])).max().unwrap_or(0);
        let is_smoothing =
            || distance < SMOOTHING && other.could_blend(ours, x, y) && self.could_blend(theirs, x, y);
        distance > ROUNDING && !is_smoothing()
    }
}

pub(super) fn check_size(width: usize, height: usize) -> Result<(), PictureError> {
    match width.checked_mul(height) {
        Some(..=IMAGE_PIXELS) => Ok(()),
        _ => Err(PictureError::TooLarge { width, height }),
    }
}
