//! A library that the loader puts into every program of a build. If the program is a compiler, it becomes irmill before
//! it has done anything. This is how compilers are found that a build names by their full path.
//!
//! `build.rs` compiles this alone, and `src/builds/mod.rs` carries it. It runs before the C library is set up, so it
//! only reads its arguments and makes system calls.

#![no_std]

use core::ffi::{CStr, c_char, c_int, c_void};

type Words = *const *const c_char;

#[link(name = "c")]
unsafe extern "C" {
    fn readlink(path: *const c_char, buffer: *mut u8, size: usize) -> isize;
    fn execve(program: *const c_char, arguments: Words, environment: Words) -> c_int;
    fn mmap(at: *mut c_void, size: usize, access: c_int, flags: c_int, file: c_int, offset: isize) -> *mut c_void;
    fn abort() -> !;
}

const READ_AND_WRITE: c_int = 3;
const PRIVATE_AND_ANONYMOUS: c_int = 0x22;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: unsafe extern "C" fn(c_int, Words, Words) = on_load;

/// # Safety
/// glibc calls it with the arguments of `main`: two lists of C strings that end in a null pointer.
unsafe extern "C" fn on_load(count: c_int, arguments: Words, environment: Words) {
    // SAFETY: the lists are as said above. `path` keeps a zero at its end, and `words` has room for what is written.
    unsafe {
        let Some(irmill) = variable(environment, b"IRMILL_BUILD_PROGRAM=") else { return };
        let mut path = [0u8; 4096];
        let Ok(length) = usize::try_from(readlink(c"/proc/self/exe".as_ptr(), path.as_mut_ptr(), 4095)) else { return };
        let name = path[..length].rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let count = count as usize;
        let first = if count > 1 { CStr::from_ptr(*arguments.add(1)).to_bytes() } else { b"" };
        let is_wanted = match variable(environment, b"IRMILL_BUILD_LINKS=") {
            // Below rustc, any other program may be the linker.
            Some(_) => name != b"rustc" && name != b"rustup" && path[..length] != *CStr::from_ptr(irmill).to_bytes(),
            None if name.starts_with(b"clang") => first == b"-cc1" || count == 2 && first.starts_with(b"@"),
            None => matches!(name, b"rustc" | b"cc1" | b"cc1plus"),
        };
        if !is_wanted {
            return;
        }
        let size = (count + 4) * size_of::<usize>();
        let words = mmap(core::ptr::null_mut(), size, READ_AND_WRITE, PRIVATE_AND_ANONYMOUS, -1, 0);
        if words as isize == -1 {
            return;
        }
        let words = words.cast::<*const c_char>();
        words.copy_from([irmill, c"compiler".as_ptr(), path.as_ptr().cast()].as_ptr(), 3);
        words.add(3).copy_from(arguments, count);
        execve(irmill, words, environment);
    }
}

/// # Safety
/// `environment` is a list of C strings that ends in a null pointer.
unsafe fn variable(mut environment: Words, start: &[u8]) -> Option<*const c_char> {
    // SAFETY: it stops at the null pointer.
    unsafe {
        while !(*environment).is_null() {
            if CStr::from_ptr(*environment).to_bytes().starts_with(start) {
                return Some((*environment).add(start.len()));
            }
            environment = environment.add(1);
        }
    }
    None
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it has no precondition.
    unsafe { abort() }
}
