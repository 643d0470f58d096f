//! `CRC32`, with the processor's carry-less multiplication. The JDK's zlib may have none, and JNI costs more than a
//! short input does.

use cortado_runtime::Local;

use super::natives;

fn extend(crc: i32, bytes: &[u8]) -> i32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc as u32);
    hasher.update(bytes);
    hasher.finalize() as i32
}

natives! {
    "java/util/zip/CRC32" {
        fn update(_, crc: i32, byte: i32) -> Result<i32> {
            Ok(extend(crc, &[byte as u8]))
        }

        /// The library has checked the range.
        fn updateBytes0(thread, crc: i32, array: Local, start: i32, length: i32) -> Result<i32> {
            Ok(array.with_elements(thread, |bytes: &mut [u8]| extend(crc, &bytes[start as usize..][..length as usize])))
        }
    }
}
