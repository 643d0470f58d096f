//! Reads the JDK's runtime image, `lib/modules`, in place.
//!
//! The file is a header of seven native-endian `u32`s, two tables that form a perfect hash of resource names, the
//! resources' *locations* (lists of attributes), a pool of NUL-terminated strings, and then the resources' contents.
//!
//! Opening touches the header alone, and a look-up allocates nothing. So damage is found only when a look-up meets
//! it: every offset read from the file is checked. Names are modified UTF-8, as in class files.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use memmap2::Mmap;

const MAGIC: u32 = 0xCAFE_DADA;
/// Major version 1, minor version 0.
const VERSION: u32 = 0x0001_0000;
const HEADER_SIZE: usize = 7 * 4;
/// The hash is FNV-1; its prime is also the first seed.
const HASH_PRIME: u32 = 0x0100_0193;

/// Why an image, or a resource in it, cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("the JDK's runtime image {path} {problem}")]
pub struct ImageError {
    path: PathBuf,
    problem: Problem,
}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("is not a jimage file for this machine. Reinstall the JDK")]
    NotAnImage,
    #[error("has format version {}.{}, and Cortado reads 1.0. Use a supported JDK", .0 >> 16, .0 & 0xFFFF)]
    Version(u32),
    #[error("is damaged or cut short. Reinstall the JDK")]
    Damaged,
    #[error("is compressed. Use a full JDK, or run jlink without --compress")]
    Compressed,
}

/// A mapped runtime image.
pub struct JImage {
    path: PathBuf,
    file: Option<File>,
    /// For each bucket of the first hash: 0 if empty, a slot's complement if negative, else the seed of a second hash.
    redirects: Bytes,
    /// For each slot, where its location starts.
    slots: Bytes,
    locations: Bytes,
    strings: Bytes,
    contents: Bytes,
    whole: Bytes,
}

/// A resource's attributes. Its name is `/module/parent/base.extension`, each part an offset into the strings.
#[derive(Default)]
struct Location {
    module: usize,
    parent: usize,
    base: usize,
    extension: usize,
    offset: usize,
    compressed_size: usize,
    size: usize,
}

impl JImage {
    /// Maps the image at `path`.
    pub fn open(path: &Path) -> Result<JImage, ImageError> {
        let map = || {
            let file = File::open(path)?;
            // SAFETY: an installed JDK is not rewritten in place while programs run on it, which its own VM relies on
            // too. Package managers replace the file, and that leaves this mapping as it was.
            let mapping = unsafe { Mmap::map(&file) }?;
            Ok(Self { file: Some(file), ..Self::parse(path, Bytes::from_owner(mapping))? })
        };
        map().map_err(|problem| ImageError { path: path.into(), problem })
    }

    fn parse(path: &Path, mut file: Bytes) -> Result<JImage, Problem> {
        if word(&file, 0).ok() != Some(MAGIC) {
            return Err(Problem::NotAnImage);
        }
        let whole = file.clone();
        let mut section = |size| if size <= file.len() { Ok(file.split_to(size)) } else { Err(Problem::Damaged) };
        let header = section(HEADER_SIZE)?;
        let version = word(&header, 1)?;
        if version != VERSION {
            return Err(Problem::Version(version));
        }
        let table_size = word(&header, 4)? as usize * 4;
        if table_size == 0 {
            return Err(Problem::Damaged);
        }
        Ok(JImage {
            path: path.into(),
            file: None,
            redirects: section(table_size)?,
            slots: section(table_size)?,
            locations: section(word(&header, 5)? as usize)?,
            strings: section(word(&header, 6)? as usize)?,
            contents: file,
            whole,
        })
    }

    /// The whole mapping, if `path` leads to this image's file.
    pub fn mapping_of(&self, path: &Path) -> Option<&[u8]> {
        (path.canonicalize().ok()? == self.path.canonicalize().ok()?).then_some(&self.whole[..])
    }

    /// The resource at `path` (`java/lang/Object.class`) in `module` (`java.base`). It shares the mapping.
    pub fn find(&self, module: &str, path: impl AsRef<[u8]>) -> Result<Option<Bytes>, ImageError> {
        self.resource(module, path.as_ref().iter().copied()).map_err(|problem| self.error(problem))
    }

    /// Where in the file a resource lies.
    pub fn place_of(&self, module: &str, path: impl AsRef<[u8]>) -> Result<Option<Range<usize>>, ImageError> {
        let start_of = |resource: &Bytes| resource.as_ptr().addr() - self.whole.as_ptr().addr();
        Ok(self.find(module, path)?.map(|resource| start_of(&resource)..start_of(&resource) + resource.len()))
    }

    /// A copy of a part of the file. Touching the mapping would make 64 KB resident for each small resource.
    pub fn read(&self, place: Range<usize>) -> Result<Bytes, ImageError> {
        let Some(file) = &self.file else { return Ok(self.whole.slice(place)) };
        let mut copy = vec![0; place.len()];
        file.read_exact_at(&mut copy, place.start as u64).map_err(|error| self.error(error.into()))?;
        Ok(copy.into())
    }

    fn error(&self, problem: Problem) -> ImageError {
        ImageError { path: self.path.clone(), problem }
    }

    fn resource(&self, module: &str, path: impl Iterator<Item = u8> + Clone) -> Result<Option<Bytes>, Problem> {
        let name = [b'/'].into_iter().chain(module.bytes()).chain([b'/']).chain(path);
        let Some(location) = self.locate(name)? else { return Ok(None) };
        if location.compressed_size != 0 {
            return Err(Problem::Compressed);
        }
        let end = location.offset.checked_add(location.size).filter(|&end| end <= self.contents.len());
        Ok(Some(self.contents.slice(location.offset..end.ok_or(Problem::Damaged)?)))
    }

    fn locate(&self, name: impl Iterator<Item = u8> + Clone) -> Result<Option<Location>, Problem> {
        let bucket = |seed| {
            let hash = name.clone().fold(seed, |hash: u32, byte| hash.wrapping_mul(HASH_PRIME) ^ u32::from(byte));
            (hash & 0x7FFF_FFFF) as usize % (self.redirects.len() / 4)
        };
        let slot = match word(&self.redirects, bucket(HASH_PRIME))?.cast_signed() {
            0 => return Ok(None),
            complement @ ..0 => !complement as usize,
            seed => bucket(seed.cast_unsigned()),
        };
        let location = self.location(word(&self.slots, slot)? as usize)?;
        // The hash is perfect only for names that are present: any other lands on some unrelated resource.
        let is_wanted = self.name_of(&location)?.eq(name);
        Ok(is_wanted.then_some(location))
    }

    /// Each attribute is a byte, with its kind in the upper five bits and its length less one in the lower three,
    /// followed by a big-endian value. Kind 0 ends the list.
    fn location(&self, start: usize) -> Result<Location, Problem> {
        let mut location = Location::default();
        let mut stream = self.locations.get(start..).ok_or(Problem::Damaged)?;
        loop {
            let (&tag, rest) = stream.split_first().ok_or(Problem::Damaged)?;
            let attribute = match tag >> 3 {
                0 => return Ok(location),
                1 => &mut location.module,
                2 => &mut location.parent,
                3 => &mut location.base,
                4 => &mut location.extension,
                5 => &mut location.offset,
                6 => &mut location.compressed_size,
                7 => &mut location.size,
                _ => return Err(Problem::Damaged),
            };
            let (value, rest) = rest.split_at_checked(usize::from(tag & 7) + 1).ok_or(Problem::Damaged)?;
            *attribute = value.iter().fold(0, |value, &byte| value << 8 | usize::from(byte));
            stream = rest;
        }
    }

    fn name_of(&self, location: &Location) -> Result<impl Iterator<Item = u8>, Problem> {
        let parts = [
            ("/", self.string(location.module)?, "/"),
            ("", self.string(location.parent)?, "/"),
            ("", self.string(location.base)?, ""),
            (".", self.string(location.extension)?, ""),
        ];
        let present = parts.into_iter().filter(|(_, part, _)| !part.is_empty());
        Ok(present.flat_map(|(before, part, after)| before.bytes().chain(part.iter().copied()).chain(after.bytes())))
    }

    fn string(&self, start: usize) -> Result<&[u8], Problem> {
        let tail = self.strings.get(start..).ok_or(Problem::Damaged)?;
        Ok(std::ffi::CStr::from_bytes_until_nul(tail).map_err(|_| Problem::Damaged)?.to_bytes())
    }
}

/// Element `index` of an array of native-endian `u32`s.
fn word(array: &[u8], index: usize) -> Result<u32, Problem> {
    array.as_chunks().0.get(index).map(|&bytes| u32::from_ne_bytes(bytes)).ok_or(Problem::Damaged)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jdk::Jdk;

    fn installed() -> JImage {
        JImage::open(&Jdk::find(None).unwrap().runtime_image()).unwrap()
    }

    /// An image whose one resource, `/m/f`, holds `hi`.
    fn tiny(compressed_size: u8) -> Vec<u8> {
        let location = [1 << 3, 1, 3 << 3, 3, 6 << 3, compressed_size, 7 << 3, 2, 0];
        let strings = b"\0m\0f\0";
        let words = [MAGIC, VERSION, 0, 1, 1, location.len() as u32, strings.len() as u32, !0, 0];
        [words.map(u32::to_ne_bytes).as_flattened(), &location, strings, b"hi"].concat()
    }

    fn read_tiny(file: &[u8]) -> Result<Option<Bytes>, Problem> {
        JImage::parse(Path::new("modules"), Bytes::copy_from_slice(file))?.resource("m", "f".bytes())
    }

    #[test]
    fn finds_classes_in_their_modules() {
        let image = installed();
        for (name, module) in [
            ("java/lang/Object", "java.base"),
            ("java/util/Map$Entry", "java.base"),
            ("java/util/logging/Logger", "java.logging"),
            ("java/sql/Date", "java.sql"),
        ] {
            let class = image.find(module, format!("{name}.class")).unwrap().unwrap();
            assert_eq!(class[..4], [0xCA, 0xFE, 0xBA, 0xBE]);
            let place = image.place_of(module, format!("{name}.class")).unwrap().unwrap();
            assert_eq!(image.read(place).unwrap(), class);
        }
    }

    #[test]
    fn absent_names_are_not_found() {
        let image = installed();
        for name in ["", "/", "Object", "java.lang.Object", "java.lang/Object", "java/lang/", "no/such/Class"] {
            assert_eq!(image.find("java.base", format!("{name}.class")).unwrap(), None, "{name}");
        }
        assert!((0..1000).all(|n| image.find("java.base", format!("java/lang/Absent{n}.class")).unwrap().is_none()));
        assert_eq!(image.find("java.sql", "java/lang/Object.class").unwrap(), None);
    }

    #[test]
    fn compressed_and_foreign_files_are_named_as_such() {
        assert_eq!(read_tiny(&tiny(0)).unwrap().unwrap(), "hi");
        assert!(matches!(read_tiny(&tiny(1)), Err(Problem::Compressed)));
        assert!(matches!(read_tiny(b"PK\x03\x04"), Err(Problem::NotAnImage)));
    }

    #[test]
    fn damage_is_an_error_or_a_miss() {
        let whole = tiny(0);
        for position in 0..whole.len() {
            assert!(read_tiny(&whole[..position]).is_err(), "cut at {position}");
            for value in 0..=u8::MAX {
                let mut file = whole.clone();
                file[position] = value;
                assert!(read_tiny(&file).ok().flatten().is_none_or(|found| found.len() < file.len()));
            }
        }
    }
}
