//! The man pages and completions are what the command's definitions give. `PADQ_REGENERATE=1` rewrites them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::Sandbox;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// The date of the release, which every page shows.
const DATE: &str = "2027-01-02";

fn compare(folder: &str, expected: &BTreeMap<String, String>) -> PathBuf {
    let folder = Path::new(ROOT).join(folder);
    if std::env::var_os("PADQ_REGENERATE").is_some() {
        fs::remove_dir_all(&folder).and_then(|()| fs::create_dir(&folder)).unwrap();
        expected.iter().for_each(|(name, content)| fs::write(folder.join(name), content).unwrap());
    }
    let read =
        |entry: fs::DirEntry| (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap());
    let found: BTreeMap<_, _> = fs::read_dir(&folder).unwrap().map(|entry| read(entry.unwrap())).collect();
    assert!(found == *expected, "{} has drifted; run `PADQ_REGENERATE=1 cargo test generated`", folder.display());
    folder
}

/// Runs a checker, if it is installed. `.ci/run` installs them all.
fn lint(program: &str, arguments: &str, folder: &Path) {
    let script = format!("command -v {program} >/dev/null || exit 0; cd \"$FOLDER\"; {program} {arguments}");
    let finished = Sandbox::new().shell(&script).env("FOLDER", folder).exits(0);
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
fn the_man_pages_are_current_and_clean() {
    let mut command = padq::cli::command().disable_help_subcommand(true);
    command.build();
    let mut pages = BTreeMap::new();
    add_pages(&command, &mut pages);
    assert!(pages["padq-enqueue.1"].contains("shared\\-lock"));
    lint("mandoc", "-T lint -W warning *.1", &compare("man", &pages));
}

#[test]
fn the_completions_are_current_and_their_shells_can_read_them() {
    let sandbox = Sandbox::new();
    let files = [("bash", "padq.bash"), ("zsh", "_padq"), ("fish", "padq.fish")];
    let scripts =
        BTreeMap::from(files.map(|(shell, file)| (file.to_owned(), sandbox.ok(&format!("completions {shell}")))));
    assert!(scripts.values().all(|script| script.contains("shared-lock")));
    let folder = compare("completions", &scripts);
    files.iter().for_each(|(shell, file)| lint(shell, &format!("-n {file}"), &folder));
}
