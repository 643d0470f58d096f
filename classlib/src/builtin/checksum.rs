//! `CRC32` and `Adler32`, with the processor's vector instructions, which the JDK's zlib may not use.

use cortado_runtime::{Local, Thread};

use super::natives;

type Extend = fn(u32, &[u8]) -> u32;

fn crc32(sum: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(sum);
    hasher.update(bytes);
    hasher.finalize()
}

fn adler32(sum: u32, bytes: &[u8]) -> u32 {
    let mut hasher = simd_adler32::Adler32::from_checksum(sum);
    hasher.write(bytes);
    hasher.finish()
}

fn of_array(thread: &Thread, extend: Extend, sum: i32, array: Local, start: i32, length: i32) -> i32 {
    array.with_elements(thread, |bytes: &mut [u8]| {
        extend(sum as u32, &bytes[start as usize..][..length as usize]) as i32
    })
}

fn of_memory(thread: &Thread, extend: Extend, sum: i32, address: i64, start: i32, length: i32) -> i32 {
    // SAFETY: the library has checked the range, and keeps the buffer allocated.
    let bytes = unsafe { std::slice::from_raw_parts((address + i64::from(start)) as *const u8, length as usize) };
    thread.in_native(|| extend(sum as u32, bytes) as i32)
}

natives! {
    "java/util/zip/CRC32" {
        fn updateBytes0(thread, sum: i32, array: Local, start: i32, length: i32) -> Result<i32> {
            Ok(of_array(thread, crc32, sum, array, start, length))
        }

        fn updateByteBuffer0(thread, sum: i32, address: i64, start: i32, length: i32) -> Result<i32> {
            Ok(of_memory(thread, crc32, sum, address, start, length))
        }
    }

    "java/util/zip/Adler32" {
        fn updateBytes(thread, sum: i32, array: Local, start: i32, length: i32) -> Result<i32> {
            Ok(of_array(thread, adler32, sum, array, start, length))
        }

        fn updateByteBuffer(thread, sum: i32, address: i64, start: i32, length: i32) -> Result<i32> {
            Ok(of_memory(thread, adler32, sum, address, start, length))
        }
    }
}
