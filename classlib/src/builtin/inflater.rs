//! `Inflater`, on a zlib that is about twice as fast as the JDK's. Every class in a jar comes through here.
//!
//! That zlib may write past the bytes that it produces, where a Java caller's must stay as they are. So it inflates
//! into a buffer of our own, a piece at a time, with a safepoint between the pieces.

use std::ffi::CStr;

use cortado_runtime::object::ELEMENTS_OFFSET;
use cortado_runtime::{Exception, Local, Result, Thread, Thrown};
use libz_rs_sys::{self as zlib, z_stream};

use super::natives;
use super::unsafe_access::pointer;
use crate::fields::NamedFields;

const WINDOW_BITS: i32 = 15;
const PIECE: usize = 128 << 10;
/// The parts of the `long` that the library gets back, above the count of the bytes read.
const WRITTEN_SHIFT: u32 = 31;
const FINISHED: i64 = 1 << 62;
const NEEDS_DICTIONARY: i64 = 1 << 63;

/// Bytes of an array or of native memory, in a range that the library has checked.
#[derive(Clone, Copy)]
struct Span {
    base: Option<Local>,
    offset: i64,
    length: usize,
}

impl Span {
    fn of_array(array: Local, start: i32, length: i32) -> Self {
        Self { base: Some(array), offset: ELEMENTS_OFFSET as i64 + i64::from(start), length: length as usize }
    }

    fn of_memory(address: i64, length: i32) -> Self {
        Self { base: None, offset: address, length: length as usize }
    }

    /// Valid until the next safepoint.
    fn at(self, position: usize) -> *mut u8 {
        pointer(self.base, self.offset + position as i64)
    }
}

#[derive(Default)]
struct State {
    stream: z_stream,
    /// A stream without a header has no checksum either.
    is_raw: bool,
}

fn state_at<'a>(address: i64) -> &'a mut State {
    // SAFETY: the library passes only what `init` gave, under a lock, and never after `end`.
    unsafe { &mut *(address as *mut State) }
}

fn stream_at<'a>(address: i64) -> &'a mut z_stream {
    &mut state_at(address).stream
}

fn message(stream: &z_stream) -> Option<String> {
    // SAFETY: zlib's messages are static C strings.
    (!stream.msg.is_null()).then(|| unsafe { CStr::from_ptr(stream.msg) }.to_string_lossy().into_owned())
}

fn data_format_exception(thread: &Thread, stream: &z_stream) -> Result<Thrown> {
    let class = thread.boot_class("java/util/zip/DataFormatException")?;
    let message = message(stream).map(|text| thread.new_string(&text)).transpose()?;
    Ok(thread.throw_object(thread.construct(class, "(Ljava/lang/String;)V", &[message.into()])?))
}

fn inflate(thread: &Thread, inflater: Local, stream: &mut z_stream, input: Span, output: Span) -> Result<i64> {
    let (mut read, mut written, earlier_message) = (0, 0, stream.msg);
    let mut buffer = Vec::<u8>::with_capacity(output.length.min(PIECE));
    let status = loop {
        let (offered, room) = (PIECE.min(input.length - read), PIECE.min(output.length - written));
        (stream.next_in, stream.avail_in) = (input.at(read), offered as _);
        (stream.next_out, stream.avail_out) = (buffer.as_mut_ptr(), room as _);
        // SAFETY: the stream points to as many bytes as it says, and no safepoint intervenes.
        let status = unsafe { zlib::inflate(stream, zlib::Z_SYNC_FLUSH) };
        let produced = room - stream.avail_out as usize;
        // SAFETY: zlib has filled that much of the buffer, which is no more than the output has left.
        unsafe { output.at(written).copy_from_nonoverlapping(buffer.as_ptr(), produced) };
        (read, written) = (read + offered - stream.avail_in as usize, written + produced);
        // Even with no room left, more input may hold the stream's end.
        let can_go_on = (stream.avail_in == 0 && read < input.length) || (produced == room && written < output.length);
        if status != zlib::Z_OK || !can_go_on {
            break status;
        }
        thread.poll();
    };
    let counts = read as i64 | (written as i64) << WRITTEN_SHIFT;
    match status {
        zlib::Z_OK | zlib::Z_BUF_ERROR => Ok(counts),
        zlib::Z_STREAM_END => Ok(counts | FINISHED),
        zlib::Z_NEED_DICT => Ok(counts | NEEDS_DICTIONARY),
        zlib::Z_DATA_ERROR => {
            // A stream that has failed goes on giving its first reason.
            stream.msg = if earlier_message.is_null() { stream.msg } else { earlier_message };
            inflater.field("inputConsumed").set(read as i32);
            inflater.field("outputConsumed").set(written as i32);
            Err(data_format_exception(thread, stream)?)
        }
        zlib::Z_MEM_ERROR => Err(thread.raise(Exception::OutOfMemory)),
        _ => Err(thread.throw(Exception::Internal, message(stream).unwrap_or_default())),
    }
}

fn set_dictionary(thread: &Thread, stream: &mut z_stream, dictionary: Span) -> Result<()> {
    // SAFETY: zlib copies the bytes before the next safepoint.
    match unsafe { zlib::inflateSetDictionary(stream, dictionary.at(0), dictionary.length as _) } {
        zlib::Z_OK => Ok(()),
        _ => Err(thread.raise(Exception::IllegalArgument)),
    }
}

natives! {
    "java/util/zip/Inflater" {
        fn initIDs(_) -> Result<()> {
            Ok(())
        }

        fn init(thread, is_raw: bool) -> Result<i64> {
            let mut state = Box::new(State { is_raw, ..State::default() });
            let (bits, size) = (if is_raw { -WINDOW_BITS } else { WINDOW_BITS }, size_of::<z_stream>() as i32);
            // SAFETY: the stream is new, and stays where it is.
            match unsafe { zlib::inflateInit2_(&mut state.stream, bits, zlib::zlibVersion(), size) } {
                zlib::Z_OK => Ok(Box::into_raw(state) as i64),
                _ => Err(thread.raise(Exception::OutOfMemory)),
            }
        }

        fn setDictionary(thread, stream: i64, array: Local, start: i32, length: i32) -> Result<()> {
            set_dictionary(thread, stream_at(stream), Span::of_array(array, start, length))
        }

        fn setDictionaryBuffer(thread, stream: i64, address: i64, length: i32) -> Result<()> {
            set_dictionary(thread, stream_at(stream), Span::of_memory(address, length))
        }

        fn inflateBytesBytes(
            thread, this: Local, stream: i64, input: Local, from: i32, count: i32, output: Local, to: i32, room: i32,
        ) -> Result<i64> {
            inflate(thread, this, stream_at(stream), Span::of_array(input, from, count), Span::of_array(output, to, room))
        }

        fn inflateBytesBuffer(
            thread, this: Local, stream: i64, input: Local, from: i32, count: i32, output: i64, room: i32,
        ) -> Result<i64> {
            inflate(thread, this, stream_at(stream), Span::of_array(input, from, count), Span::of_memory(output, room))
        }

        fn inflateBufferBytes(
            thread, this: Local, stream: i64, input: i64, count: i32, output: Local, to: i32, room: i32,
        ) -> Result<i64> {
            inflate(thread, this, stream_at(stream), Span::of_memory(input, count), Span::of_array(output, to, room))
        }

        fn inflateBufferBuffer(thread, this: Local, stream: i64, input: i64, count: i32, output: i64, room: i32) -> Result<i64> {
            inflate(thread, this, stream_at(stream), Span::of_memory(input, count), Span::of_memory(output, room))
        }

        fn getAdler(_, stream: i64) -> Result<i32> {
            Ok(if state_at(stream).is_raw { 0 } else { stream_at(stream).adler as i32 })
        }

        fn reset(_, stream: i64) -> Result<()> {
            // SAFETY: the stream has been initialised.
            unsafe { zlib::inflateReset(stream_at(stream)) };
            Ok(())
        }

        fn end(_, stream: i64) -> Result<()> {
            // SAFETY: `init` made the box, and the library ends a stream once.
            unsafe { zlib::inflateEnd(&mut Box::from_raw(stream as *mut State).stream) };
            Ok(())
        }
    }
}
