//! `litmus audit`.

use serde_json::Value;

use crate::project;

const ARM_GCC: &str = "aarch64-linux-gnu-gcc";
const ON_ARM: &str = "-a aarch64 -e compiled";

/// Each call, as `waits needs-more none/acquire`, by the name at the end of its line.
fn calls(audit: &Value) -> Vec<String> {
    let describe = |call: &Value| {
        let name = call["code"].as_str().unwrap().rsplit(' ').nth(1).unwrap();
        let repair = call["programs"].as_array().unwrap().iter().find_map(|it| it.get("repair"));
        let side = |repair: &Value, side: &str| repair[side].as_str().unwrap().to_owned();
        let repair = repair.map(|it| format!(" {}/{}", side(it, "before"), side(it, "after")));
        format!("{name} {}{}", call["status"].as_str().unwrap(), repair.unwrap_or_default())
    };
    audit["calls"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn each_call_is_safe_or_needs_more_or_is_not_reached() {
    let Some(scratch) = project(&[ARM_GCC]) else { return };
    let before = scratch.read("mailbox.h");
    let audit = scratch.run(&format!("audit mailbox.c --call load {ON_ARM} -f json")).exits(1).json();
    let found = ["counts not-reached", "waits needs-more none/acquire", "reads safe", "unused not-reached"];
    assert_eq!(calls(&audit), found);
    let call = &audit["calls"][1];
    assert_eq!(
        (&call["file"], &call["line"], &call["function"]),
        (&"mailbox.h".into(), &13.into(), &"receive".into())
    );
    let failure = &call["programs"][0]["failure"];
    assert!(failure["message"].as_str().unwrap().contains("mailbox.c:26"), "{failure}");
    assert!(failure["execution"].as_str().unwrap().contains("mailbox.h:13"), "{failure}");
    assert_eq!(scratch.read("mailbox.h"), before);
}

#[test]
fn what_passes_as_it_is_needs_nothing_and_c11_asks_for_more_than_x86() {
    let Some(scratch) = project(&["x86_64-linux-gnu-gcc"]) else { return };
    let ran = scratch.run("audit mailbox.c --call load -a x86_64 -e compiled").exits(0);
    ran.prints("4 calls of load: 2 safe, 2 not reached.").prints("Searched: x86_64 with gcc");
    let ran = scratch.run("audit mailbox.c --call load -a x86_64 -e c11").exits(1);
    ran.prints("mailbox.h:13 needs an acquire fence after it")
        .prints("Without that, on C11")
        .prints("Note: ");
}

#[test]
fn an_operation_without_a_value_is_audited_too() {
    let Some(scratch) = project(&[ARM_GCC]) else { return };
    let flags = "[-DLOAD_ORDER=memory_order_acquire, -DSTORE_ORDER=memory_order_relaxed]";
    scratch.write(
        "stores.yaml",
        format!("name: stores\nprogram: {{ sources: [mailbox.c], cflags: {flags} }}\n"),
    );
    let audit = scratch.run(&format!("audit stores.yaml --call store {ON_ARM} -f json")).exits(1).json();
    assert_eq!(calls(&audit), ["writes needs-more none/release", "publishes safe"]);
}

#[test]
fn no_call_is_safe_without_a_complete_search_that_passes() {
    let Some(scratch) = project(&["x86_64-linux-gnu-gcc"]) else { return };
    let undecided = ["counts undecided", "waits undecided", "reads undecided", "unused undecided"];
    let options = "--call load -a x86_64 -e compiled -f json";
    let audit = scratch.run(&format!("audit mailbox.c --cflags -DLETTER=41 {options}")).exits(1).json();
    assert_eq!(calls(&audit), undecided);
    assert_eq!(audit["programs"][0]["status"], "beyond-repair");

    // One program that cannot be searched to its end outweighs another that passes.
    scratch.write("long.yaml", "name: long\nprogram: { sources: [mailbox.c], args: [count] }\n");
    let audit = scratch.run(&format!("audit mailbox.c long.yaml --unroll 2 {options}")).exits(3).json();
    assert_eq!(calls(&audit), undecided);
    assert_eq!(audit["calls"][1]["programs"][0]["status"], "safe");
}

#[test]
fn a_member_function_is_wrapped_with_its_object() {
    let Some(scratch) = project(&["x86_64-linux-gnu-g++"]) else { return };
    let code = "struct Cell { int value; int get(int more) { return value + more; } } cells[2], *at = cells;\n\
                Cell *cell(int i) { return at + i; }\n\
                int main(int count, char **) {\n\
                    if (count > 1) return ::cell(1)->get(0); /* never */\n\
                    return at[cells[0].get(0)].get(0); /* nested */\n\
                }\n";
    scratch.write("cells.cpp", code);
    let audit = scratch.run("audit cells.cpp --call get -a x86_64 -e compiled -f json").exits(0).json();
    assert_eq!(calls(&audit), ["never not-reached", "nested safe", "nested safe"]);
}

#[test]
fn what_cannot_be_audited_is_refused() {
    let Some(scratch) = project(&["x86_64-linux-gnu-gcc"]) else { return };
    scratch.run("audit mailbox.c --call lode -a x86_64 -e compiled").exits(2).complains("calls lode");
    scratch.run("audit mailbox.c --call load()").exits(2).complains("bare name");
    scratch.run("audit mailbox.c --call load -e hardware").exits(2).complains("complete search");
    scratch.run("audit message-passing --call load").exits(2).complains("takes a program");
}
