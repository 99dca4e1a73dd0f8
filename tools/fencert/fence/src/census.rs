//! The file that sums a run up, in Ludic's format.

use fencert_memory::mutator;

use super::frames::{FrameJudge, Phase, blocks_ever};
use super::survey::{Change, Class, Survey};
use super::walk::Walker;

const MOST_SITES: usize = 40;

impl FrameJudge {
    pub(super) fn census(&self, now: &Survey) -> String {
        let walker = &self.walker;
        let start = if self.has_judged { &self.at_judging_start } else { now };
        let grown = |class| now.bytes(class, walker) - start.bytes(class, walker);
        let kept = if self.phase == Phase::Judging { grown(Class::Held) } else { 0 };
        let made = blocks_ever() - self.at_tracking_start.blocks_ever;
        let freed = (self.at_tracking_start.blocks_reachable + made).saturating_sub(now.blocks());

        let mut lines = vec![
            format!(
                "alloc-census frames {} bad {} kept {kept} made {made} freed {freed} over 0",
                self.judged, self.bad
            ),
            "native 0 (foreign heaps are not measured)".into(),
            format!("declared {} (reachable declared bytes gained since judging began)", grown(Class::Declared)),
            format!("overflows {} (lists past their @max, and full tables)", self.overflows),
            format!("arena {} 0 (the most that a frame used; there is no second half)", mutator().arena_peak()),
            "jolt 0 peak 0 (not linked)".into(),
            "vulkan 0 peak 0 (not linked)".into(),
            format!("unbounded {} (declared sites that kept growing)", self.windows.unbounded.len()),
        ];
        for (word, class) in [("site", Class::Held), ("dsite", Class::Declared)] {
            let changes = now.changes_since(start, class, walker);
            lines.extend(
                changes.iter().filter(|site| site.bytes > 0).take(MOST_SITES).flat_map(|site| site_lines(word, site)),
            );
        }
        lines.extend(owner_lines(now, start, walker));
        lines.join("\n") + "\n"
    }
}

fn owner_lines(now: &Survey, start: &Survey, walker: &Walker) -> impl Iterator<Item = String> {
    let before = start.by_owner(walker);
    now.by_owner(walker).into_iter().map(move |(owner, bytes)| {
        let grown = bytes - before.get(&owner).unwrap_or(&0);
        format!("owner {owner} holds {bytes} ({grown:+} since judging began)")
    })
}

fn site_lines(word: &str, Change { place, bytes, callers, .. }: &Change) -> impl Iterator<Item = String> {
    let site = format!("{word} {bytes} {} {}:{} {}", place.function, place.file, place.line, place.kind);
    std::iter::once(site).chain(callers.iter().map(|caller| format!("  from {caller}")))
}
