//! What names a program, and what is said of one that is no good.

use crate::{RISCV_GCC, project, shell, verdicts};

const SEVERAL: &str = "name: several\ntags: [mine]\nprogram:\n  sources: [main.c, lib/sum.cc]\n  include_dirs: [include]\n  \
                       cflags: [-std=c11, -std=c++17, -include first.h, -DSUM=3]\n  args: [two words, 7]\n";

#[test]
fn a_yaml_test_lists_sources_flags_and_arguments_relative_to_itself() {
    let Some(scratch) = project(&["g++"]) else { return };
    scratch.write("sub/several.yaml", SEVERAL);
    scratch.write("sub/first.h", "#define ONE 1\n");
    scratch.write("sub/include/sum.h", "int sum(int, int);\n");
    scratch.write("sub/lib/sum.cc", "extern \"C\" int sum(int a, int b) { return a + b; }\n");
    scratch.write(
        "sub/main.c",
        "#include <string.h>\n#include <sum.h>\nint main(int argc, char **argv)\n\
         { return sum(ONE, 2) != SUM || argc != 3 || strcmp(argv[1], \"two words\") || *argv[2] != '7'; }\n",
    );
    // A directory means its YAML files, and not `main.c`.
    let ran = scratch.run("run sub --tag mine -e compiled -a x86_64 -f json").exits(0);
    assert_eq!(verdicts(&ran), ["several x86_64 ok: compiled ok"]);
    scratch
        .run("run sub -e compiled -a x86_64 --cflags '-USUM -DSUM=4'")
        .exits(1)
        .prints("exit with status 1");
    scratch.run("run .").exits(2).complains("the directory has no tests");
    assert!(scratch.run("schema test").json()["properties"]["program"]["properties"]["sources"].is_object());
}

#[test]
fn a_mistake_in_a_yaml_test_is_pointed_at() {
    let Some(scratch) = project(&[]) else { return };
    let cases = [
        ("program:\n  source: [publish.c]", "did you mean `sources`?", 3),
        ("program:\n  args: [1]", "this program has no `sources`", 2),
        ("program:\n  sources: [absent.c]", "there is no file absent.c", 3),
        ("program:\n  sources: [publish.h]", "not named as a C or C++ source", 3),
        ("program:\n  sources: publish.c\n  include_dirs: [absent]", "there is no directory absent", 4),
        ("program:\n  sources: publish.c\n  cflags: [\"-D'\"]", "a quote that is not closed", 4),
        ("program:\n  sources: publish.c\nthreads:\n  a: x = 1;", "`threads` or a `program`, not both", 4),
    ];
    for (text, message, line) in cases {
        scratch.write("t.yaml", format!("name: t\n{text}\n"));
        scratch.run("run t.yaml").exits(2).complains(message).complains(&format!("t.yaml:{line}:"));
    }
}

#[test]
fn a_program_that_does_not_build_is_the_users_error_and_is_told_once() {
    let Some(scratch) = project(&[]) else { return };
    scratch.write("library.c", "int f(void) { return 0; }\n");
    scratch.write("typo.c", "int main(void)\n{\n    return zero;\n}\n");
    scratch.write("undefined.c", "void absent(void);\nint main(void)\n{\n    absent();\n}\n");
    let ran =
        scratch.run("run library.c typo.c undefined.c absent.c -a x86_64 -e c11,compiled -f json").exits(2);
    let json = ran.json();
    let expected = [
        ("absent.c", None, "cannot read the file"),
        ("library.c", None, "has no `main`"),
        ("typo.c", Some(3), "typo.c:3:12: error"),
        ("undefined.c", Some(4), "undefined reference to `absent'"),
    ];
    assert_eq!(
        (json["errors"].as_array().unwrap().len(), verdicts(&ran).len()),
        (expected.len(), 0),
        "{json}"
    );
    for (error, (file, line, message)) in json["errors"].as_array().unwrap().iter().zip(expected) {
        assert_eq!(
            (&error["blame"], &error["file"], error["line"].as_u64()),
            (&"input".into(), &file.into(), line)
        );
        assert!(error["message"].as_str().unwrap().contains(message), "{error}");
    }
}

#[test]
fn an_executable_is_judged_for_the_architecture_in_its_header() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    shell(&scratch, &format!("{RISCV_GCC} -O2 -g -DBROKEN publish.c -o built && head -c 900 built > cut"));
    for arch in ["", "--arch all"] {
        let ran = scratch
            .run(&format!("run built {arch} -e c11,compiled -b stdatomic,traditional -f json"))
            .exits(1);
        assert_eq!(verdicts(&ran), ["built riscv64 broken: c11 skipped, compiled broken"]);
    }
    scratch
        .run("run built --arch aarch64")
        .exits(2)
        .complains("this executable is for riscv64, not for aarch64");
    scratch.run("run cut").exits(2).complains("cut");
}

#[test]
fn a_file_that_is_nearly_a_program_is_called_what_it_is() {
    let Some(scratch) = project(&[]) else { return };
    shell(&scratch, "gcc -s publish.c -o stripped && gcc -c publish.c && ar rc libp.a publish.o");
    scratch.write("p.exe", b"MZ\x90\0\x03\0\0\0\x04");
    scratch.write("mac", b"\xcf\xfa\xed\xfe\x0c\0\0\x01");
    scratch.write("p.h", "int f(void);\n");
    let cases = [
        ("stripped", "it is stripped"),
        ("publish.o", "an object file"),
        ("libp.a", "a library, not a program"),
        ("p.exe", "for Windows"),
        ("mac", "for macOS"),
        ("p.h", "a header, not a program"),
    ];
    for (file, what) in cases {
        scratch.run(&format!("run {file} -e compiled")).exits(2).complains(file).complains(what);
    }
}

#[test]
fn a_command_that_cannot_take_a_program_says_so() {
    let Some(scratch) = project(&[]) else { return };
    scratch.write("t.yaml", "name: t\nprogram:\n  sources: publish.c\n");
    for command in ["export publish.c --to c", "export t.yaml --to herd", "show publish.c"] {
        scratch.run(command).exits(2).complains("not a program");
    }
    scratch.run("run publish.c -e isa,loom").exits(4).prints("isa does not take programs");
}
