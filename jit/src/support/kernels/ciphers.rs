//! AES in its common modes, and the authenticator of GCM.
//!
//! The library keeps its round keys in a form of its own, so each call expands the key again. That costs less than
//! one block does in Java.

use aes::cipher::{
    Array, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit, KeyInit,
    StreamCipherCore,
};
use aes::{Aes128Dec, Aes128Enc, Aes192Dec, Aes192Enc, Aes256Dec, Aes256Enc, Block};
use cortado_runtime::object::{ObjRef, raw};
use cortado_ssa::Storage;
use ghash::GHash;
use ghash::universal_hash::UniversalHash;

use super::{field, follow, part, view, view_mut};
use crate::support::leaves;

const BLOCK: usize = 16;

/// Evaluates `$body` with whichever of the three ciphers takes a key of this length.
macro_rules! with_key {
    ($key:expr, [$($aes:ty),*], |$cipher:ident| $body:expr) => {
        $(if let Ok($cipher) = <$aes>::new_from_slice($key) { $body } else)* { unreachable!("`start` checks the key's length") }
    };
}

/// The operands that all modes have alike. Each method has the safety conditions of [`start`](Self::start), and gives
/// `None` only if it has changed nothing.
struct Job {
    mode: ObjRef,
    input: (Option<ObjRef>, i32),
    output: (Option<ObjRef>, i32),
    length: i32,
}

impl Job {
    /// Copies the input to the output, and gives the key and the bytes to transform in place. `None` if the cipher
    /// is not AES, or if the method has to throw.
    ///
    /// # Safety
    /// `mode` must be one of the library's modes, and the results must not be used after a safepoint.
    unsafe fn start<'a>(&self) -> Option<(&'a [u8], &'a mut [u8])> {
        // SAFETY: the caller's promise.
        unsafe {
            let cipher = follow!(self.mode, "embeddedCipher");
            (&*cipher.class().name == "com/sun/crypto/provider/AESCrypt").then_some(())?;
            let key = Some(view(follow!(cipher, "lastKey"))).filter(|key| matches!(key.len(), 16 | 24 | 32))?;
            let ((input, from), (output, to)) = (self.input, self.output);
            input?.try_copy(from, output?, to, self.length).then_some(())?;
            Some((key, part(output, to, self.length)?))
        }
    }

    /// As [`start`](Self::start), for a mode that takes only whole blocks.
    unsafe fn start_blocks<'a>(&self) -> Option<(&'a [u8], &'a mut [Block])> {
        (self.length > 0 && (self.length as usize).is_multiple_of(BLOCK)).then_some(())?;
        // SAFETY: the caller's promise.
        unsafe { self.start() }.map(|(key, bytes)| (key, Array::slice_as_chunks_mut(bytes).0))
    }

    unsafe fn encrypt_ecb(&self) -> Option<()> {
        // SAFETY: the caller's promise, as for `start`.
        let (key, blocks) = unsafe { self.start_blocks() }?;
        with_key!(key, [Aes128Enc, Aes192Enc, Aes256Enc], |cipher| cipher.encrypt_blocks(blocks));
        Some(())
    }

    unsafe fn decrypt_ecb(&self) -> Option<()> {
        // SAFETY: the caller's promise, as for `start`.
        let (key, blocks) = unsafe { self.start_blocks() }?;
        with_key!(key, [Aes128Dec, Aes192Dec, Aes256Dec], |cipher| cipher.decrypt_blocks(blocks));
        Some(())
    }

    unsafe fn apply_cbc(&self, encrypts: bool) -> Option<()> {
        // SAFETY: the caller's promise, as for `start`.
        let (previous, (key, blocks)) = unsafe { (block_in(follow!(self.mode, "r"))?, self.start_blocks()?) };
        if encrypts {
            with_key!(key, [Aes128Enc, Aes192Enc, Aes256Enc], |cipher| {
                cbc::Encryptor::inner_iv_init(cipher, previous).encrypt_blocks(blocks)
            });
            *previous = *blocks.last()?;
        } else {
            let start = std::mem::replace(previous, *blocks.last()?);
            with_key!(key, [Aes128Dec, Aes192Dec, Aes256Dec], |cipher| {
                cbc::Decryptor::inner_iv_init(cipher, &start).decrypt_blocks(blocks)
            });
        }
        Some(())
    }

    /// The mode keeps the last block of the key stream, and how much of that it has used.
    unsafe fn apply_ctr(&self) -> Option<()> {
        let (mode, used) = (self.mode, field!(self.mode, "used"));
        // SAFETY: the caller's promise, as for `start`.
        let (counter, stream, spent, (key, bytes)) = unsafe {
            let (counter, stream) = (block_in(follow!(mode, "counter"))?, block_in(follow!(mode, "encryptedCounter"))?);
            (counter, stream, (used.read(mode) as usize).min(BLOCK), self.start()?)
        };
        let (head, rest) = bytes.split_at_mut(bytes.len().min(BLOCK - spent));
        mix(head, &stream[spent..]);
        let (blocks, tail) = Array::slice_as_chunks_mut(rest);
        let made = blocks.len() + usize::from(!tail.is_empty());
        with_key!(key, [Aes128Enc, Aes192Enc, Aes256Enc], |cipher| {
            let mut core = ctr::CtrCore::<_, ctr::flavors::Ctr128BE>::inner_iv_init(cipher, counter);
            core.apply_keystream_blocks(blocks);
            if !tail.is_empty() {
                core.write_keystream_block(stream);
            }
        });
        mix(tail, stream);
        counter.0 = u128::from_be_bytes(counter.0).wrapping_add(made as u128).to_be_bytes();
        let spent = if tail.is_empty() { spent + head.len() } else { tail.len() };
        // SAFETY: the mode has this `int` field.
        unsafe { raw::store(mode.address() + used.offset() as usize, Storage::Int, false, spent as u64) };
        Some(())
    }
}

/// # Safety
/// As for [`view_mut`].
unsafe fn block_in<'a>(array: ObjRef) -> Option<&'a mut Block> {
    // SAFETY: the caller's promise.
    unsafe { view_mut::<u8>(array) }.try_into().ok()
}

fn mix(bytes: &mut [u8], stream: &[u8]) {
    bytes.iter_mut().zip(stream).for_each(|(byte, key)| *byte ^= key);
}

/// The library holds an element of GHASH's field as two `long`s, the high one first.
fn element(halves: &[i64]) -> u128 {
    u128::from(halves[0] as u64) << 64 | u128::from(halves[1] as u64)
}

/// Declares a kernel for each way to do a [`Job`]. It gives the length if it has done it.
macro_rules! modes {
    ($($name:ident = |$job:ident| $work:expr;)*) => {
        leaves! {$(
            fn $name(mode: ObjRef, input: Option<ObjRef>, from: i32, length: i32, output: Option<ObjRef>, to: i32) -> i32 {
                let $job = Job { mode, input: (input, from), output: (output, to), length };
                $work.map_or(0, |()| length)
            }
        )*}
    };
}

modes! {
    encrypt_ecb = |job| job.encrypt_ecb();
    decrypt_ecb = |job| job.decrypt_ecb();
    encrypt_cbc = |job| job.apply_cbc(true);
    decrypt_cbc = |job| job.apply_cbc(false);
    apply_ctr = |job| job.apply_ctr();
}

leaves! {
    fn ghash(input: Option<ObjRef>, from: i32, count: i32, state: ObjRef, key: ObjRef) -> u32 {
        let blocks = part::<u8>(input, from, count.saturating_mul(BLOCK as i32)).map(|bytes| Array::slice_as_chunks(bytes).0);
        let Some([first, rest @ ..]) = blocks else { return 0 };
        let (mut hash, state) = (GHash::new(&element(view(key)).to_be_bytes().into()), view_mut::<i64>(state));
        hash.update(&[(element(state) ^ u128::from_be_bytes(first.0)).to_be_bytes().into()]);
        hash.update(rest);
        let sum = u128::from_be_bytes(hash.finalize().0);
        state.copy_from_slice(&[(sum >> 64) as i64, sum as i64]);
        1
    }
}
