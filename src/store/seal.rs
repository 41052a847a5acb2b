//! A checksum at the end of each page of the journal's main file, which SQLite itself reads on trust.
//!
//! Commits go to the WAL, which has checksums of its own, so they do not pay for these.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use rusqlite::Connection;
use rusqlite::ffi::{self, sqlite3_file, sqlite3_io_methods};

pub(super) const PAGE: usize = 4096;
const SUM: usize = 4;
/// Without this, SQLite reads only whole pages.
const SUBPAGE_READ: c_int = 0x8000;

/// SQLite's own methods for a database file, and ours around them.
static PLAIN: OnceLock<sqlite3_io_methods> = OnceLock::new();
static SEALED: OnceLock<sqlite3_io_methods> = OnceLock::new();

/// Call it before anything is written. A journal whose pages have no room for sums goes without.
pub(super) fn install(db: &Connection, is_new: bool) -> Result<()> {
    let mut room: c_int = if is_new { SUM as c_int } else { -1 };
    let mut file: *mut sqlite3_file = std::ptr::null_mut();
    let control = |operation, argument: *mut c_void| {
        // SAFETY: the connection is open, and each argument has the type that its operation takes.
        unsafe { ffi::sqlite3_file_control(db.handle(), c"main".as_ptr(), operation, argument) }
    };
    control(ffi::SQLITE_FCNTL_RESERVE_BYTES, (&raw mut room).cast());
    if !is_new && room != SUM as c_int {
        return Ok(());
    }
    control(ffi::SQLITE_FCNTL_FILE_POINTER, (&raw mut file).cast());
    ensure!(!file.is_null(), "SQLite has not opened it");
    // SAFETY: the file is open, so it has methods, and nothing else is using the connection. Every
    // journal is opened in the same way, so they all have the same ones.
    unsafe {
        let plain = *PLAIN.get_or_init(|| *(*file).pMethods);
        (*file).pMethods = SEALED.get_or_init(|| sqlite3_io_methods {
            xRead: Some(read),
            xWrite: Some(write),
            xDeviceCharacteristics: Some(characteristics),
            ..plain
        });
    }
    // Forgets the pages that were read unchecked.
    Ok(db.execute_batch("PRAGMA shrink_memory")?)
}

fn sum(body: &[u8], offset: i64) -> [u8; SUM] {
    let mut hasher = crc32fast::Hasher::new_with_initial((offset / PAGE as i64) as u32);
    hasher.update(body);
    hasher.finalize().to_le_bytes()
}

fn is_sound(body: &[u8], stored: &[u8], offset: i64) -> bool {
    // A leaf keeps its rows at its end.
    let has_lost_rows =
        || matches!(body[0], 10 | 13) && body[3..5] != [0, 0] && body.ends_with(&[0; 16]);
    // Another program that opens a crashed journal moves its WAL here without sums.
    stored == sum(body, offset) || stored == [0; SUM] && !has_lost_rows()
}

unsafe extern "C" fn read(
    file: *mut sqlite3_file,
    buffer: *mut c_void,
    length: c_int,
    offset: i64,
) -> c_int {
    let Some(plain) = PLAIN.get().and_then(|it| it.xRead) else { return ffi::SQLITE_INTERNAL };
    // SAFETY: these are SQLite's own arguments.
    let status = unsafe { plain(file, buffer, length, offset) };
    if length as usize != PAGE || ![ffi::SQLITE_OK, ffi::SQLITE_IOERR_SHORT_READ].contains(&status)
    {
        return status;
    }
    // SAFETY: the buffer has `length` bytes, and even a short read fills them all.
    let page = unsafe { std::slice::from_raw_parts_mut(buffer.cast::<u8>(), PAGE) };
    let (body, stored) = page.split_at_mut(PAGE - SUM);
    let is_cut_short = status != ffi::SQLITE_OK && body.iter().any(|&byte| byte != 0);
    if is_cut_short || !is_sound(body, stored, offset) {
        return ffi::SQLITE_CORRUPT;
    }
    // Or a stale sum would go to the WAL with the page.
    stored.fill(0);
    status
}

unsafe extern "C" fn write(
    file: *mut sqlite3_file,
    mut buffer: *const c_void,
    length: c_int,
    offset: i64,
) -> c_int {
    let Some(plain) = PLAIN.get().and_then(|it| it.xWrite) else { return ffi::SQLITE_INTERNAL };
    let mut page = [0; PAGE];
    if length as usize == PAGE {
        let (body, stored) = page.split_at_mut(PAGE - SUM);
        // SAFETY: the buffer has `length` bytes.
        body.copy_from_slice(unsafe { std::slice::from_raw_parts(buffer.cast(), PAGE - SUM) });
        stored.copy_from_slice(&sum(body, offset));
        buffer = page.as_ptr().cast();
    }
    // SAFETY: these are SQLite's own arguments, or a buffer of the same length.
    unsafe { plain(file, buffer, length, offset) }
}

unsafe extern "C" fn characteristics(file: *mut sqlite3_file) -> c_int {
    let plain = PLAIN.get().and_then(|it| it.xDeviceCharacteristics);
    // SAFETY: this is SQLite's own argument.
    plain.map_or(0, |plain| unsafe { plain(file) } & !SUBPAGE_READ)
}
