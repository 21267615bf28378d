//! `sbfc completions` and `sbfc man`, made from the same definitions as `--help`.

use std::io;

use crate::Result;
use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::cli::status::print;

/// Print the script that completes commands and options in a shell
#[derive(clap::Args)]
pub struct CompletionArgs {
    shell: Shell,
}

pub fn completions(args: CompletionArgs, mut command: Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "sbfc", &mut script);
    print(String::from_utf8_lossy(&script).trim_end())
}

/// Writes a section for each command under `parent`, at any depth.
fn add_commands(parent: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    for command in parent.get_subcommands() {
        let (man, mut parts) = (Man::new(command.clone()), Vec::new());
        man.render_synopsis_section(&mut parts)?;
        man.render_description_section(&mut parts)?;
        man.render_options_section(&mut parts)?;
        let name = command.get_bin_name().unwrap_or_default().to_uppercase();
        // A command's own sections go one level down.
        let parts = String::from_utf8_lossy(&parts).replace("\n.SH ", "\n.SS ");
        page.extend(format!(".SH \"{name}\"\n{parts}").bytes());
        add_commands(command, page)?;
    }
    Ok(())
}

/// One page for all commands, so that one file installs it.
pub fn man(command: Command) -> Result<()> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let (man, mut page) = (Man::new(command.clone()), Vec::new());
    let rendered = (man.render_title(&mut page))
        .and_then(|()| man.render_name_section(&mut page))
        .and_then(|()| man.render_synopsis_section(&mut page))
        .and_then(|()| man.render_description_section(&mut page))
        .and_then(|()| add_commands(&command, &mut page));
    rendered.expect("a vector takes any bytes");
    print(String::from_utf8_lossy(&page).trim_end())
}
