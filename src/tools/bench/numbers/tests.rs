use super::*;

fn parse(name: &str, text: &str, layout: &Layout) -> Result<[f64; 3], InputError> {
    let summary = Numbers::parse(&Source::new(name, text), layout)?.summary;
    assert_eq!(summary.count, 3, "{text}");
    Ok([summary.min, summary.median, summary.max])
}

fn numbered(column: usize) -> Layout {
    Layout { column: Some(Column::Number(column.try_into().unwrap())), ..Layout::default() }
}

#[test]
fn comments_blank_lines_and_columns() {
    let text = "# tps\n\ntps = 1e1 (x)\r\n tps = 30\t# best\ntps\t=\t-4.0";
    assert_eq!(parse("n.txt", text, &numbered(3)).unwrap(), [-4.0, 10.0, 30.0]);
}

#[test]
fn every_usual_form_gives_the_same_numbers() {
    for text in [
        "9412.5\n988.25\n12460\n",
        "9412,5\n988,25\n12460\n",
        "9412,50\n988,25\n12460,00\n",
        "9,412.5\n988.25\n12,460\n",
        "9.412,5\n988,25\n12.460\n",
        "9 412.5\n988.25\n12 460\n",
        "9\u{202f}412,5\n988,25\n12\u{a0}460\n",
        "9'412.5\n988.25\n12'460\n",
        "9412.5,\n988.25,\n12460,\n",
        "9412.5 tps\n988.25 tps\n12460 tps\n",
        "9412.5 3.1\n988.25 2.7\n12460 4\n",
        "tps\n9412,5\n988,25\n12460,0\n",
        "1 9412.5\n2 988.25\n3 12460\n",
        "run,tps\n1,9412.5\n2,988.25\n3,12460\n",
        "1,9412.5\n2,988.25\n3,12460\n",
        "Results for 2024\n\nrun #,clients,tps\n1,8,9412.5\n,,\n2,8,988.25\n3,8,12460\n",
        "\"run\",\"tps\"\n\"first\",\"9,412.5\"\n\"second\",\"988.25\"\n\"third\",\"12,460\"\n",
        "name, tps\na, 9412.5\nb, 988.25\nc, 12460\n",
        "sep=;\nrun;tps\n1;9.412,5\n2;988,25\n3;12.460\n",
        "run\ttps (mean)\n1\t9 412,5\n2\t988,25\n3\t12 460\n",
        "pgbench (15.4)\nnumber of clients: 8\nlatency average = 0.850 ms\ntps = 9412.5 (without initial connection time)\n\
         tps = 988.25 (without initial connection time)\nscaling factor: 1\ntps = 12460.000000 (without initial connection time)\n",
        "tps = 1 (including connections establishing)\ntps = 9412.5 (excluding connections establishing)\n\
         tps = 988.25 (excluding connections establishing)\ntps = 12460 (excluding connections establishing)\n",
    ] {
        let read = parse("n.txt", text, &Layout::default()).unwrap_or_else(|error| panic!("{text}\n{error}"));
        assert_eq!(read, [988.25, 9412.5, 12460.0], "{text}");
    }
    assert_eq!(parse("n.txt", "1.234\n2.345\n3.456\n", &Layout::default()).unwrap(), [1.234, 2.345, 3.456]);
    assert_eq!(Decimal::Point.read("12,34,567.5"), Some(1_234_567.5));
}

#[test]
fn an_ambiguous_file_names_the_flag_that_settles_it() {
    let whole = || Layout { delimiter: Some(Delimiter::None), ..Layout::default() };
    let mark = |decimal| Layout { decimal: Some(decimal), ..Layout::default() };
    let named = Layout { column: Some(Column::Name("TPS".into())), ..Layout::default() };
    for (name, text, flag, layout, median) in [
        ("n.txt", "9 412\n9 388\n9 460\n", "--delimiter none", whole(), 9412.0),
        ("n.txt", "9 412\n9 388\n9 460\n", "--column", numbered(2), 412.0),
        ("n.txt", "9,412\n9,388\n9,460\n", "--decimal point", mark(Decimal::Point), 9412.0),
        ("n.txt", "9,412\n9,388\n9,460\n", "--decimal comma", mark(Decimal::Comma), 9.412),
        ("n.txt", "a;9.412\nb;9.388\nc;9.460\n", "--decimal comma", mark(Decimal::Comma), 9412.0),
        ("n.txt", "1,9412\n2,9388\n3,9460\n", "--column", numbered(2), 9412.0),
        ("n.csv", "8,9412\n4,9388\n8,9460\n", "--column", numbered(2), 9412.0),
        ("n.csv", "ms,tps\n3,9412\n5,9388\n4,9460\n", "--column", named, 9412.0),
    ] {
        let error = parse(name, text, &Layout::default()).unwrap_err();
        assert!(error.next_step().unwrap().contains(flag), "{error}");
        assert_eq!(parse(name, text, &layout).unwrap()[1], median, "{text}");
    }
}

#[test]
fn nothing_is_skipped_silently() {
    let error = |text: &str, layout| parse("n.txt", text, &layout).unwrap_err();
    for bad in ["1,234", "nan", "inf", "1e200", "12ms", "tps", "1 2"] {
        assert_eq!(
            error(&format!("1\n2\n{bad}\n4\n"), Layout::default()).position().unwrap().line,
            3,
            "{bad}"
        );
    }
    for (text, line) in [
        ("94l2\n1\n2\n3\n", 1),
        ("1.5\n2,5\n3\n", 2),
        ("#DIV/0!\n1\n2\n4\n", 1),
        ("1.5 ms\n2.5 ms\n900 us\n", 3),
        ("run,tps\na,1.5\nb,\nc,2.5\nd,3.5\n", 3),
        ("run,tps\na,1.5\nb,2.5\nc,3.5\nMean,2.5\n", 5),
        ("run,tps\na,1.5\nb,9,412.5\nc,3.5\n", 3),
    ] {
        assert_eq!(error(text, Layout::default()).position().unwrap().line, line, "{text}");
    }
    assert_eq!(error("1 2\n3\n4 5\n6 7", numbered(2)).message(), "this line has no column 2");
    assert_eq!(error("1\n2\n", numbered(1)).message(), "found 2 numbers");
    assert!(error("run,tps\n1,\n2,\n3,\n", Layout::default()).message().contains("only counts the rows"));
    assert_eq!(error("", Layout::default()).message(), "found 0 numbers");
}
