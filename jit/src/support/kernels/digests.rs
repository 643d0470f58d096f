//! The compression functions of the message digests.

use cortado_runtime::object::{ObjRef, Primitive};

use super::{follow, sha256, view, view_mut};
use crate::arch;
use crate::support::leaves;

/// Runs a compression function on the blocks that start up to `last`, and gives their length.
#[inline(always)]
unsafe fn apply<Word: Primitive, const WORDS: usize, const BYTES: usize>(
    function: impl FnOnce(&mut [Word; WORDS], &[[u8; BYTES]]),
    state: ObjRef,
    (input, last): (&[u8], usize),
) -> Option<usize> {
    let blocks = input.as_chunks().0.get(..=last / BYTES)?;
    // SAFETY: callers are leaves, which reach no safepoint, and the state is no `byte[]`.
    function(unsafe { view_mut(state) }.try_into().ok()?, blocks);
    Some(size_of_val(blocks))
}

fn compress_sha256(state: &mut [u32; 8], blocks: &[[u8; 64]]) {
    match blocks.len() > 1 && !arch::has_sha256_instructions() {
        true => sha256::compress(state, blocks),
        false => sha2::block_api::compress256(state, blocks),
    }
}

/// Gives the offset after the last block. `None` if the digest is of another sort, or if the method has to throw.
unsafe fn compress(digest: ObjRef, input: Option<ObjRef>, first: i32, last: i32) -> Option<i32> {
    let (start, last) = (usize::try_from(first).ok()?, usize::try_from(last.checked_sub(first)?).ok()?);
    // SAFETY: callers are leaves, which reach no safepoint, and they pass one of the library's digests.
    let length = unsafe {
        let blocks = (view::<u8>(input?).get(start..)?, last);
        match digest.class().name.strip_prefix("sun/security/provider/")? {
            "MD5" => apply(md5::block_api::compress, follow!(digest, "state"), blocks),
            "SHA" => apply(sha1::block_api::compress, follow!(digest, "state"), blocks),
            name if name.starts_with("SHA2$") => apply(compress_sha256, follow!(digest, "state"), blocks),
            name if name.starts_with("SHA5$") => apply(sha2::block_api::compress512, follow!(digest, "state"), blocks),
            _ => None,
        }
    };
    Some(first + length? as i32)
}

leaves! {
    fn one_block(digest: ObjRef, input: Option<ObjRef>, offset: i32) -> u32 {
        compress(digest, input, offset, offset).is_some().into()
    }

    fn many_blocks(digest: ObjRef, input: Option<ObjRef>, first: i32, last: i32) -> i32 {
        compress(digest, input, first, last).unwrap_or(0)
    }
}
