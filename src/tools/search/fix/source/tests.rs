use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::code::{Code, File, Picks};
use super::mirror::Owner;
use super::operations::Spellings;
use super::sites::Layout;
use crate::base::arch::Arch;
use crate::base::process::Command;
use crate::program::Order;
use crate::translate::toolchain::{Build, Cache, Link, Toolchain};

const SHAPES: &str = include_str!("shapes.c");

fn code(text: impl Into<Vec<u8>>) -> Code {
    let file = File { path: Some(PathBuf::from("shapes.c")), text: text.into(), owner: Owner::User };
    Code::new(vec![file], &Spellings::default(), false)
}

fn text(code: &Code, picks: &Picks, layout: Layout) -> String {
    String::from_utf8_lossy(&code.version(picks, layout).texts[Path::new("shapes.c")]).into_owned()
}

/// Every site at once.
fn all(code: &Code, order: Order) -> Picks {
    (0..code.sites.len()).fold(Picks::new(), |picks, site| code.with(&picks, site, order))
}

#[test]
fn an_order_is_followed_to_its_operation_and_no_other_mention_is_one() {
    let code = code(SHAPES);
    let orders = code.sites.iter().filter(|site| !site.is_gap()).sorted_by_key(|site| site.line);
    let orders =
        orders.map(|site| format!("{} {}: {}", site.label, site.current, site.legal.iter().join(" ")));
    assert_eq!(
        orders.collect_vec(),
        [
            "PEEK_ORDER relaxed: relaxed acquire seq_cst",
            "PEEK_ORDER acquire: relaxed acquire seq_cst",
            "atomic_exchange_explicit relaxed: relaxed acquire release acq_rel seq_cst",
            "PUT relaxed: relaxed release seq_cst",
            "atomic_thread_fence acquire: relaxed acquire release acq_rel seq_cst",
            "atomic_compare_exchange_strong_explicit release: relaxed acquire release acq_rel seq_cst",
            "atomic_compare_exchange_strong_explicit on failure relaxed: relaxed acquire seq_cst",
            "atomic_fetch_add seq_cst: relaxed acquire release acq_rel seq_cst",
            "atomic_load seq_cst: relaxed acquire seq_cst",
        ]
    );
    let [(success, failure)] = code.pairs[..] else { panic!("{:?}", code.pairs) };
    assert_eq!([success, failure].map(|site| code.sites[site].current), [Order::Release, Order::Relaxed]);
}

#[test]
fn no_edit_changes_what_one_thread_computes() {
    let Ok(toolchain) = Toolchain::new(Arch::host().unwrap(), None, &[]) else { return };
    let folder = tempfile::tempdir().unwrap();
    let toolchain = Toolchain { cache: Cache::at(folder.path()).unwrap(), ..toolchain };
    let prints = |source: &str| {
        let built = toolchain.build(&Build { source, flags: &[], link: Link::Dynamic });
        Command::new(built.unwrap_or_else(|error| panic!("{error}\n{source}"))).run().unwrap().stdout
    };
    let (expected, crlf) = (prints(SHAPES), code(SHAPES.replace('\n', "\r\n")));
    let [numbered, tidy] =
        [Layout::Numbered, Layout::Tidy].map(|it| text(&crlf, &all(&crlf, Order::SeqCst), it));
    assert_eq!(numbered.lines().count(), SHAPES.lines().count());
    assert!(tidy.matches("atomic_thread_fence").count() > 50, "{tidy}");
    assert_eq!(tidy.matches('\n').count(), tidy.matches("\r\n").count());
    let relaxed = text(&crlf, &all(&crlf, Order::Relaxed), Layout::Tidy);
    assert!(!relaxed.contains("atomic_thread_fence"), "{relaxed}");
    assert!(relaxed.contains("atomic_fetch_add_explicit(&cell, 1, memory_order_relaxed)"), "{relaxed}");
    for edited in [numbered, tidy, relaxed] {
        assert_eq!(prints(&edited), expected, "{edited}");
    }
}

#[test]
fn any_text_can_be_read_and_edited() {
    const PIECES: [&str; 16] = [
        "{",
        "}",
        "(",
        ")",
        "\n#if",
        "\n#else\n",
        "\n#endif\n",
        "\n#define ",
        "\"",
        "/*",
        "R\"",
        "\\",
        "::",
        " do ",
        " if ",
        " return ",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let deep = [format!("f(){}", "{".repeat(5000)), format!("f(){{{};}}", "if(x)".repeat(1000))];
    let damaged = (0..150).map(|_| {
        let mut text = SHAPES.to_owned();
        for _ in 0..6 {
            let start = random.usize(..text.len());
            let end = text.len().min(start + random.usize(..30));
            text.replace_range(start..end, PIECES[random.usize(..PIECES.len())]);
        }
        text
    });
    for text in damaged.chain(deep) {
        let code = code(&*text);
        let gaps =
            all(&code, Order::SeqCst).into_iter().filter(|(site, _)| code.sites[*site].is_gap()).collect();
        for edited in code.version(&gaps, Layout::Numbered).texts.values() {
            assert_eq!(
                edited.iter().filter(|&&byte| byte == b'\n').count(),
                text.matches('\n').count(),
                "{text}"
            );
        }
        code.version(&all(&code, Order::Relaxed), Layout::Tidy);
    }
}
