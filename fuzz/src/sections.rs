//! Stored files with one section replaced and the checksums made good, so that the fuzzer reaches
//! the code behind them. An input is the number of a file, that of a section, and the new section.

use twox_hash::XxHash3_64;

const HEADER_BYTES: usize = 16;
const FOOTER_BYTES: usize = 24;
const ENTRY_BYTES: usize = 32;
/// Counts have hundreds of sections of one name. A few stand for the rest.
const MOST_OF_A_NAME: usize = 3;

fn word(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(*bytes.first_chunk().expect("the file is whole"))
}

/// A valid file, taken apart as `docs/file-formats.md` describes.
pub struct Stored {
    header: Vec<u8>,
    /// Their names and their contents.
    sections: Vec<(Vec<u8>, Vec<u8>)>,
    /// The sections that can be replaced, and whether each is a zstd frame.
    open: Vec<(usize, bool)>,
}

impl Stored {
    pub fn new(file: Vec<u8>) -> Self {
        let (rest, footer) = file.split_at(file.len() - FOOTER_BYTES);
        let directory = &rest[rest.len() - ENTRY_BYTES * word(footer) as usize..];
        let (mut sections, mut open) =
            (Vec::<(Vec<u8>, Vec<u8>)>::new(), Vec::<(usize, bool)>::new());
        let mut end = HEADER_BYTES;
        for entry in directory.chunks(ENTRY_BYTES) {
            let (name, start) = (&entry[..16], end.next_multiple_of(64));
            end = start + word(&entry[16..]) as usize;
            let contents = &file[start..end];
            if open.iter().filter(|(at, _)| sections[*at].0 == name).count() < MOST_OF_A_NAME {
                open.push((
                    sections.len(),
                    !contents.is_empty() && zstd::decode_all(contents).is_ok(),
                ));
            }
            sections.push((name.into(), contents.into()));
        }
        Self { header: file[..HEADER_BYTES].into(), sections, open }
    }

    fn with_section(&self, choice: u8, new: &[u8]) -> Vec<u8> {
        let (changed, is_frame) = self.open[usize::from(choice) % self.open.len()];
        let frame = is_frame.then(|| zstd::bulk::compress(new, 1).expect("any bytes compress"));
        let (mut file, mut directory) = (self.header.clone(), Vec::new());
        for (at, (name, old)) in self.sections.iter().enumerate() {
            let contents = if at == changed { frame.as_deref().unwrap_or(new) } else { old };
            let pieces =
                contents.chunks(1 << 20).flat_map(|it| XxHash3_64::oneshot(it).to_le_bytes());
            directory.extend(name);
            directory.extend((contents.len() as u64).to_le_bytes());
            directory.extend(XxHash3_64::oneshot(&pieces.collect::<Vec<_>>()).to_le_bytes());
            file.resize(file.len().next_multiple_of(64), 0);
            file.extend(contents);
        }
        let checksum = XxHash3_64::oneshot_with_seed(word(&self.header[8..]), &directory);
        let footer = [self.sections.len() as u64, checksum, word(&self.header)];
        [file, directory, footer.map(u64::to_le_bytes).concat()].concat()
    }
}

/// The file that an input stands for.
pub fn changed(files: &[Stored], bytes: &[u8]) -> Option<Vec<u8>> {
    let (&[file, section], new) = bytes.split_first_chunk()?;
    Some(files[usize::from(file) % files.len()].with_section(section, new))
}

/// For each section, the input that leaves its file as it is.
pub fn seeds(files: &[Stored]) -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (stored, file) in files.iter().zip(0..) {
        for (&(at, is_frame), section) in stored.open.iter().zip(0..) {
            let old = &stored.sections[at].1;
            let plain =
                if is_frame { &zstd::decode_all(&old[..]).expect("it is a frame") } else { old };
            seeds.push([&[file, section], &plain[..]].concat());
        }
    }
    seeds
}
