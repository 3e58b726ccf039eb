//! Printing, to the standard streams and to buffers. No file can be opened, so every stream is a standard one.
//! Printing orders nothing.

use super::arguments::{Variadic, arguments, int_argument};
use super::data::{get, thread_data};
use super::format::{Text, check_length, format};
use super::memory::check_room;
use super::result::{Errno, done, fail, misuse, nothing, set_errno};
use super::strings::{new_text, put_text, text};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

pub(super) fn model(name: &str) -> Option<Model> {
    formatted::<false>(name)
        .or_else(|| formatted::<true>(&name.replacen('v', "", 1)))
        .or_else(|| plain(name.strip_suffix("_unlocked").unwrap_or(name)))
}

/// With `LIST`, the form that has a `v` in its name. The numbers are those of arguments.
fn formatted<const LIST: bool>(name: &str) -> Option<Model> {
    Some(match name {
        "printf" => |call| print::<LIST>(call, 0),
        "__printf_chk" => |call| print::<LIST>(call, 1),
        "fprintf" => |call| stream(call, 0).and_then(|()| print::<LIST>(call, 1)),
        "__fprintf_chk" => |call| stream(call, 0).and_then(|()| print::<LIST>(call, 2)),
        "dprintf" => |call| if is_open(call)? { print::<LIST>(call, 1) } else { fail(call, Errno::BadFile) },
        "sprintf" => |call| to_buffer::<LIST>(call, 1, None, None),
        "__sprintf_chk" => |call| to_buffer::<LIST>(call, 3, None, Some(2)),
        "snprintf" => |call| to_buffer::<LIST>(call, 2, Some(1), None),
        "__snprintf_chk" => |call| to_buffer::<LIST>(call, 4, Some(1), Some(3)),
        "asprintf" => |call| to_heap::<LIST>(call, 1),
        "__asprintf_chk" => |call| to_heap::<LIST>(call, 2),
        _ => return None,
    })
}

fn plain(name: &str) -> Option<Model> {
    Some(match name {
        "puts" => |call| put_string(call, b"\n"),
        "fputs" => |call| stream(call, 1).and_then(|()| put_string(call, b"")),
        "putchar" => |call| put_character(call, 0),
        "putc" | "fputc" | "_IO_putc" => |call| stream(call, 1).and_then(|()| put_character(call, 0)),
        "__overflow" => |call| put_character(call, 1),
        "fwrite" => |call| {
            stream(call, 3)?;
            let size = call.number(1)?.saturating_mul(call.number(2)?);
            put_bytes(call, 0, size)?;
            if size == 0 { done() } else { call.argument(2) }
        },
        "write" => |call| {
            if !is_open(call)? {
                return fail(call, Errno::BadFile);
            }
            let size = call.number(2)?;
            put_bytes(call, 1, size).and(Ok(Value::from(size)))
        },
        "perror" => perror,
        "strerror" => |call| {
            let message = describe(int_argument(call, 0)?);
            new_text(call, message.as_bytes())
        },
        "isatty" => |call| set_errno(call, Errno::NotTerminal).and(done()),
        "fflush" | "setvbuf" | "setbuf" | "setlinebuf" | "ferror" | "clearerr" => nothing,
        _ => return None,
    })
}

fn stream(call: &mut Call, index: usize) -> Step<()> {
    if call.number(index)? == 0 { misuse(call, "printing to a null stream") } else { Ok(()) }
}

fn is_open(call: &mut Call) -> Step<bool> {
    Ok(matches!(int_argument(call, 0)?, 1 | 2))
}

fn render<const LIST: bool>(call: &mut Call, index: usize) -> Step<Text> {
    let template = call.argument(index)?;
    let values = if LIST { Variadic::list(call, index + 1)? } else { Variadic::after(index + 1) };
    format(call, template, values)
}

fn print<const LIST: bool>(call: &mut Call, index: usize) -> Step<Value> {
    let text = render::<LIST>(call, index)?;
    call.print(&text.bytes).and(Ok(text.length))
}

fn to_buffer<const LIST: bool>(
    call: &mut Call,
    index: usize,
    size: Option<usize>,
    room: Option<usize>,
) -> Step<Value> {
    let text = render::<LIST>(call, index)?;
    let whole = call.known(text.length) + 1;
    let size = size.map_or(Ok(whole), |size| call.number(size))?;
    if let Some(room) = room {
        call.number(room).and_then(|room| check_room(call, size, room))?;
    }
    if let Some(kept) = size.min(whole).checked_sub(1) {
        let buffer = call.argument(0)?;
        put_text(call, buffer, &text.bytes[..kept as usize])?;
    }
    Ok(text.length)
}

fn to_heap<const LIST: bool>(call: &mut Call, index: usize) -> Step<Value> {
    let text = render::<LIST>(call, index)?;
    let length = call.known(text.length);
    let (result, copy) = (call.argument(0)?, new_text(call, &text.bytes)?);
    call.store(result, copy, Width::U64, Order::Plain).and(Ok(Value::from(length)))
}

fn put_string(call: &mut Call, ending: &[u8]) -> Step<Value> {
    let [start] = arguments(call)?;
    let line = [&text(call, start)?, ending].concat();
    call.print(&line).and(Ok(Value::from(line.len() as u64)))
}

fn put_character(call: &mut Call, index: usize) -> Step<Value> {
    let byte = call.argument(index)?.map(|bits| Width::U8.cut(bits));
    call.print(&[byte.peek() as u8]).and(Ok(byte))
}

fn put_bytes(call: &mut Call, index: usize, size: u64) -> Step<()> {
    let start = call.argument(index)?;
    let offsets = 0..check_length(call, size)?;
    let bytes: Step<Vec<u8>> =
        offsets.map(|at| Ok(call.load_raw(start.plus(at), Width::U8)?.peek() as u8)).collect();
    call.print(&bytes?)
}

fn describe(error: i32) -> String {
    let message = std::io::Error::from_raw_os_error(error).to_string();
    message.split(" (os error").next().unwrap_or_default().to_owned()
}

fn perror(call: &mut Call) -> Step<Value> {
    let [prefix] = arguments(call)?;
    let mut line = if call.known(prefix) == 0 { Vec::new() } else { text(call, prefix)? };
    if !line.is_empty() {
        line.extend(b": ");
    }
    let error = get(call, call.thread_data().plus(thread_data::ERRNO), Width::U32)?;
    line.extend(describe(error as i32).bytes().chain([b'\n']));
    call.print(&line).and(done())
}
