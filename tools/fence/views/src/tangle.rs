//! The part of `fence deps` that is about modules and states: its totals, its graph and its lists.
//!
//! A package's modules are listed, and never counted.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use fence_schema::coupling::{Coupling, Edge, Width, Write as CrossWrite};

use crate::Error;

#[derive(clap::Args, Debug, Default)]
#[command(about = None, long_about = None)]
#[group(id = "tangle")]
pub struct Args {
    /// List each module, its `uses` line, and the modules that it names; `!` marks one that the line lacks
    #[arg(long)]
    graph: bool,
    /// Print that graph for Graphviz, with the largest cycle filled
    #[arg(long)]
    dot: bool,
    /// List the assignments to another module's variables
    #[arg(long)]
    writes: bool,
    /// List what other modules use of this one
    #[arg(long, value_name = "MODULE")]
    uses: Option<String>,
    /// List the N functions that take the most states
    #[arg(long, value_name = "N")]
    widest: Option<usize>,
    /// List the N functions that can come to the most states
    #[arg(long, value_name = "N")]
    reach: Option<usize>,
    /// List the N functions that can come to change the most states
    #[arg(long, value_name = "N")]
    wreach: Option<usize>,
}

impl Args {
    pub fn lists(&self) -> bool {
        let Self { graph, dot, writes, uses, widest, reach, wreach } = self;
        *graph || *dot || *writes || uses.is_some() || widest.or(*reach).or(*wreach).is_some()
    }
}

/// The total that may rise, since a new module is no fault.
pub const MODULES: &str = "modules";

type Measure = fn(&Width) -> usize;

/// Each total, what it measures, and the verb for that.
const WIDTHS: [(&str, Measure, &str); 3] = [
    ("widest_function", |width| width.takes, "takes"),
    ("widest_reach", |width| width.reaches, "comes to"),
    ("widest_write_reach", |width| width.changes, "can change"),
];

#[derive(Clone, Copy)]
pub struct Tangle<'a>(pub &'a Coupling);

impl<'a> Tangle<'a> {
    fn name(self, module: usize) -> &'a str {
        &self.0.modules[module].name
    }

    fn own_modules(self) -> impl Iterator<Item = usize> {
        (0..self.0.modules.len()).filter(move |&module| !self.0.modules[module].packaged)
    }

    fn own_edges(self) -> impl Iterator<Item = &'a Edge> {
        self.0.edges.iter().filter(move |edge| !self.0.modules[edge.from].packaged && !self.0.modules[edge.to].packaged)
    }

    fn is_within_a_layer(self, edge: &Edge) -> bool {
        let layer = &self.0.modules[edge.from].layer;
        layer.is_some() && *layer == self.0.modules[edge.to].layer
    }

    /// The largest set of modules that all reach each other. One module alone is such a set.
    fn largest_cycle(self, counts_layers: bool) -> Vec<usize> {
        let mut next = vec![Vec::new(); self.0.modules.len()];
        let edges = self.own_edges().filter(|edge| counts_layers || !self.is_within_a_layer(edge));
        edges.for_each(|edge| next[edge.from].push(edge.to));
        let reached_from = |start: usize| {
            let (mut seen, mut pending) = (BTreeSet::from([start]), vec![start]);
            while let Some(module) = pending.pop() {
                pending.extend(next[module].iter().filter(|&&other| seen.insert(other)));
            }
            seen
        };
        let reached = Vec::from_iter((0..next.len()).map(reached_from));
        let cycle_of =
            |own: usize| Vec::from_iter(reached[own].iter().copied().filter(|&it| reached[it].contains(&own)));
        self.own_modules().map(cycle_of).min_by_key(|cycle| Reverse(cycle.len())).unwrap_or_default()
    }

    fn counted_writes(self) -> impl Iterator<Item = &'a CrossWrite> {
        self.0.writes.iter().filter(move |write| write.through.is_none() && !self.0.modules[write.owner].packaged)
    }

    fn widest(self, measure: Measure) -> Option<&'a Width> {
        self.0.functions.iter().filter(|width| measure(width) > 0).min_by_key(|width| Reverse(measure(width)))
    }

    pub fn totals(self) -> Vec<(&'static str, usize)> {
        let users = BTreeSet::from_iter(self.own_edges().map(|edge| edge.from));
        let written = BTreeSet::from_iter(self.counted_writes().map(|write| (write.owner, &write.global)));
        let of_modules = [
            (MODULES, self.own_modules().count()),
            ("dependencies", self.own_edges().filter(|edge| users.contains(&edge.to)).count()),
            ("largest_cycle", self.largest_cycle(false).len()),
            ("cross_writes", self.counted_writes().count()),
            ("globals_written_from_outside", written.len()),
        ];
        let of_states = WIDTHS.map(|(total, measure, _)| (total, self.widest(measure).map_or(0, measure)));
        of_modules.into_iter().chain(of_states).chain([("english_left", self.0.english_left)]).collect()
    }

    fn names(self, modules: &[usize]) -> String {
        Vec::from_iter(modules.iter().map(|&module| self.name(module))).join(", ")
    }

    /// What the totals are due to.
    pub fn print_culprits(self, out: &mut dyn Write) -> io::Result<()> {
        for (total, measure, verb) in WIDTHS {
            let Some(width @ Width { name, at, .. }) = self.widest(measure) else { continue };
            write!(out, "{total} is {name} at {}:{}, which {verb} {}", at.file, at.line, states(measure(width)))?;
            match width.reaches - width.takes {
                hidden @ 1.. if total == "widest_reach" => writeln!(out, "; its parameters leave out {hidden}")?,
                _ => writeln!(out)?,
            }
        }
        if let cycle @ [_, ..] = &self.largest_cycle(false)[..] {
            writeln!(out, "largest_cycle is {}", self.names(cycle))?;
        }
        let mut layers = BTreeMap::<&str, Vec<usize>>::new();
        for module in self.own_modules() {
            self.0.modules[module].layer.iter().for_each(|layer| layers.entry(layer).or_default().push(module));
        }
        for (layer, own) in &layers {
            writeln!(out, "layer {layer} holds {}", self.names(own))?;
        }
        if !layers.is_empty() {
            let cycle = self.largest_cycle(true);
            writeln!(
                out,
                "with the edges inside layers, largest_cycle would be {}: {}",
                cycle.len(),
                self.names(&cycle)
            )?;
        }
        Ok(())
    }

    pub fn print_lists(self, args: &Args, out: &mut dyn Write) -> Result<(), Error> {
        args.graph.then(|| self.print_graph(out)).transpose()?;
        args.dot.then(|| self.print_dot(out)).transpose()?;
        args.writes.then(|| self.print_writes(out)).transpose()?;
        args.uses.as_ref().map(|module| self.print_uses(module, out)).transpose()?;
        for (count, (_, measure, _)) in [args.widest, args.reach, args.wreach].into_iter().zip(WIDTHS) {
            count.map(|count| self.print_widest(count, measure, out)).transpose()?;
        }
        Ok(())
    }

    fn is_undeclared(self, edge: &Edge) -> bool {
        let lacks_it = |uses: &Vec<String>| !uses.iter().any(|used| used == self.name(edge.to));
        !self.is_within_a_layer(edge) && self.0.modules[edge.from].uses.as_ref().is_some_and(lacks_it)
    }

    fn print_graph(self, out: &mut dyn Write) -> io::Result<()> {
        for (number, module) in self.0.modules.iter().enumerate() {
            let package = if module.packaged { " (package)" } else { "" };
            let layer = module.layer.as_ref().map(|layer| format!(" in layer {layer}")).unwrap_or_default();
            let uses = module.uses.as_ref().map(|uses| format!(" uses {}", uses.join(", "))).unwrap_or_default();
            writeln!(out, "{}{package}{layer}{}", module.name, uses.trim_end())?;
            for edge in self.0.edges.iter().filter(|edge| edge.from == number) {
                let mark = if self.is_undeclared(edge) { "!" } else { "" };
                writeln!(out, "  -> {}{mark} ({})", self.name(edge.to), edge.references)?;
            }
        }
        Ok(())
    }

    fn print_dot(self, out: &mut dyn Write) -> io::Result<()> {
        // A package's module is named for its folder, which may hold a quote.
        let (cycle, quoted) = (self.largest_cycle(false), |module| serde_json::Value::from(self.name(module)));
        writeln!(out, "digraph modules {{")?;
        for (number, module) in self.0.modules.iter().enumerate() {
            let is_filled = cycle.len() > 1 && cycle.contains(&number);
            let style = if is_filled {
                " [style=filled]"
            } else if module.packaged {
                " [shape=box]"
            } else {
                ""
            };
            writeln!(out, "  {}{style};", quoted(number))?;
        }
        for edge in &self.0.edges {
            let style = if self.is_undeclared(edge) { ", color=red" } else { "" };
            writeln!(out, "  {} -> {} [label={}{style}];", quoted(edge.from), quoted(edge.to), edge.references)?;
        }
        writeln!(out, "}}")
    }

    fn print_writes(self, out: &mut dyn Write) -> io::Result<()> {
        let (direct, aliased): (Vec<_>, Vec<_>) = self.0.writes.iter().partition(|write| write.through.is_none());
        for CrossWrite { at, owner, global, through } in direct.into_iter().chain(aliased) {
            let (file, line, owner) = (&at.file, at.line, self.name(*owner));
            match through {
                None => writeln!(out, "{file}:{line}: writes {owner}.{global}")?,
                Some(local) => {
                    writeln!(out, "{file}:{line}: warning: writes {owner}.{global} through the local `{local}`")?
                }
            }
        }
        Ok(())
    }

    fn print_uses(self, module: &str, out: &mut dyn Write) -> Result<(), Error> {
        let used = self.0.modules.iter().position(|own| own.name == module);
        let used = used.ok_or_else(|| Error::Missing(format!("the program has no module `{module}`")))?;
        for edge in self.0.edges.iter().filter(|edge| edge.to == used) {
            writeln!(out, "{} uses {module} ({}): {}", self.name(edge.from), edge.references, edge.names.join(" "))?;
        }
        Ok(())
    }

    fn print_widest(self, count: usize, measure: Measure, out: &mut dyn Write) -> io::Result<()> {
        let mut widths = Vec::from_iter(&self.0.functions);
        widths.sort_by_key(|width| Reverse((measure(width), width.reaches, width.takes)));
        widths.into_iter().take(count).try_for_each(|Width { name, at, takes, reaches, changes }| {
            let (file, line, takes) = (&at.file, at.line, states(*takes));
            writeln!(out, "{file}:{line}: {name} takes {takes}, comes to {reaches} and can change {changes}")
        })
    }
}

fn states(count: usize) -> String {
    format!("{count} state{}", if count == 1 { "" } else { "s" })
}
