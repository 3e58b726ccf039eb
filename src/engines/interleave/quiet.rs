//! Catches panics without printing them. loom reports a race by panicking, and shuttle installs a
//! panic hook that prints for every panic of the process.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static QUIET: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and returns the first line of its message if it panics.
pub(super) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    install_hook();
    let was_quiet = QUIET.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    QUIET.set(was_quiet);
    result.map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        text.and_then(|text| text.trim().lines().next()).unwrap_or("a panic").to_owned()
    })
}

/// Both crates wrap the hook the first time they run, so have them do it now, one after the other.
/// shuttle's hook is then dropped, and that of loom's coroutines, which prints nothing, is kept.
fn install_hook() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let original = panic::take_hook();
        panic::set_hook(Box::new(|_| {}));
        // Either panics if one of its environment variables is malformed. The search reports that.
        drop(panic::catch_unwind(|| shuttle::check_dfs(|| {}, Some(1))));
        panic::set_hook(Box::new(move |info| {
            if !QUIET.get() {
                original(info);
            }
        }));
        QUIET.set(true);
        drop(panic::catch_unwind(|| loom::model::Builder::new().check(|| {})));
        QUIET.set(false);
    });
}
