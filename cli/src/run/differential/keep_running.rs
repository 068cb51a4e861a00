//! Both sides of each service, left up for someone to try by hand.

use std::time::Duration;

use anyhow::{Result, bail};
use samediff_core::experiment::Preparation;
use samediff_core::sides::Sides;

use super::services::ServiceCheck;
use super::workspace::Workspace;
use crate::process::stop;
use crate::reporting;

const POLL: Duration = Duration::from_millis(100);

pub fn until_interrupted(workspaces: &mut Sides<Workspace<'_>>, services: &[ServiceCheck<'_>]) -> Result<()> {
    let mut running = Vec::new();
    for side in Sides::BOTH {
        workspaces[side].refresh(Preparation::Restore)?;
    }
    for (service, side) in
        services.iter().flat_map(|service| Sides::BOTH.into_iter().map(move |side| (service, side)))
    {
        let name = format!("{}, {}", service.names()[0], side.name());
        match service.start_to_stay(&workspaces[side]) {
            Ok(start) => running.push((name, start)),
            Err(fault) => reporting::tell_lines(&format!("warning: {name}: {fault}")),
        }
    }
    running.iter().for_each(|(name, start)| reporting::tell(&format!("{name}: {}", start.site.url)));
    reporting::tell("Press Ctrl-C to end them.");
    while !running.is_empty() {
        std::thread::sleep(POLL);
        if stop::is_requested() {
            return Ok(());
        }
        running.retain(|(name, start)| {
            let code = start.server.exit_code();
            code.inspect(|code| reporting::tell(&format!("warning: {name} exited with code {code}")))
                .is_none()
        });
    }
    bail!("--keep-running: no service is running any more")
}
