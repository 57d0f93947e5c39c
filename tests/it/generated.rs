//! The man pages and completions are what the command's definitions give. `PADQ_REGENERATE=1` rewrites them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::support::Sandbox;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// The date of the release, which every page shows.
const DATE: &str = "2027-01-02";

fn compare(folder: &str, expected: &BTreeMap<String, String>) {
    let folder = Path::new(ROOT).join(folder);
    if std::env::var_os("PADQ_REGENERATE").is_some() {
        fs::remove_dir_all(&folder).and_then(|()| fs::create_dir(&folder)).unwrap();
        expected.iter().for_each(|(name, content)| fs::write(folder.join(name), content).unwrap());
    }
    let read =
        |entry: fs::DirEntry| (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap());
    let found: BTreeMap<_, _> = fs::read_dir(&folder).unwrap().map(|entry| read(entry.unwrap())).collect();
    assert!(found == *expected, "{} has drifted; run `PADQ_REGENERATE=1 cargo test generated`", folder.display());
}

fn lint(folder: &str, command: &str) {
    let script = format!("cd \"$FOLDER\"; {command}");
    let finished = Sandbox::new().shell(&script).env("FOLDER", Path::new(ROOT).join(folder)).exits(0);
    assert_eq!(finished.stdout + &finished.stderr, "");
}

fn add_pages(command: &clap::Command, pages: &mut BTreeMap<String, String>) {
    let source = concat!("padq ", env!("CARGO_PKG_VERSION"));
    let name = command.get_display_name().unwrap_or("padq");
    let man = clap_mangen::Man::new(command.clone())
        .title(name.to_uppercase())
        .date(DATE)
        .source(source)
        .manual("padq manual");
    let mut roff = Vec::new();
    man.render_title(&mut roff).unwrap();
    man.render_name_section(&mut roff).unwrap();
    man.render_synopsis_section(&mut roff).unwrap();
    man.render_description_section(&mut roff).unwrap();
    man.render_options_section(&mut roff).unwrap();
    if command.has_subcommands() {
        man.render_subcommands_section(&mut roff).unwrap();
    }
    let page = String::from_utf8(roff).unwrap() + &closing_sections(&command.get_after_help().unwrap().to_string());
    // Each section brings the same preamble, and mandoc objects to two breaks in a row.
    let mut lines: Vec<&str> = Vec::new();
    for line in page.lines().map(str::trim_end) {
        let is_preamble = line.starts_with(".ie ") || line.starts_with(".el ");
        if !(is_preamble && lines.contains(&line) || line.is_empty() || line == ".br" && lines.last() == Some(&line)) {
            lines.push(line);
        }
    }
    pages.insert(man.get_filename(), lines.join("\n") + "\n");
    command.get_subcommands().for_each(|command| add_pages(command, pages));
}

/// The end of `--help`: a paragraph that starts with `Heading:` keeps its lines, and any other is a note.
fn closing_sections(help: &str) -> String {
    let escape = |text: &str| text.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq");
    let section = |paragraph: &str| match paragraph.split_once(":\n") {
        Some((heading, lines)) => format!(".SH \"{}\"\n.nf\n{}\n.fi\n", heading.to_uppercase(), escape(lines)),
        None => format!(".SH NOTES\n{}\n", escape(paragraph)),
    };
    help.split("\n\n").map(section).collect()
}

#[test]
fn the_man_pages_are_current() {
    let mut command = padq::cli::command().disable_help_subcommand(true);
    command.build();
    let mut pages = BTreeMap::new();
    add_pages(&command, &mut pages);
    assert!(pages["padq-enqueue.1"].contains("shared\\-lock"));
    compare("man", &pages);
}

#[test]
fn the_completions_are_current() {
    let sandbox = Sandbox::new();
    let files = [("bash", "padq.bash"), ("zsh", "_padq"), ("fish", "padq.fish")];
    let scripts =
        BTreeMap::from(files.map(|(shell, file)| (file.to_owned(), sandbox.ok(&format!("completions {shell}")))));
    assert!(scripts.values().all(|script| script.contains("shared-lock")));
    compare("completions", &scripts);
}

#[test]
#[ignore = "needs mandoc"]
fn the_man_pages_are_clean() {
    lint("man", "mandoc -T lint -W warning *.1");
}

#[test]
#[ignore = "needs zsh and fish"]
fn each_shell_can_read_its_completions() {
    lint("completions", "bash -n padq.bash; zsh -n _padq; fish -n padq.fish");
}
