//! The jobs from section 2.3 of the MapReduce paper that need code, and PageRank.
//!
//! A page is a line of `URL TAB text`.

use mapreduce::{Args, Context, Emitter, Functions, Map, Record, Reduce, Result, Sortable, Values};
use std::{cmp::Reverse, collections::BTreeMap};

fn main() -> std::process::ExitCode {
    Functions::new()
        // The inverted index.
        .map("terms", emit_terms)
        .reduce("postingList", posting_list)
        // The term vector of each host.
        .map_with("hostTerms", |_| Ok(HostTerms))
        .map("rankTerms", rank_terms)
        .reduce_with("topTerms", TopTerms::new)
        // One round of PageRank.
        .map("spreadRank", spread_rank)
        .reduce_with("gatherRank", GatherRank::new)
        .main()
}

/// A page's runs of letters and digits, in lower case.
fn terms(page: Record<'_>) -> impl Iterator<Item = Vec<u8>> {
    page.value()
        .split(|byte| !byte.is_ascii_alphanumeric())
        .filter(|term| !term.is_empty())
        .map(<[u8]>::to_ascii_lowercase)
}

/// The host in `scheme://host/path`.
fn host(url: &[u8]) -> &[u8] {
    url.split(|byte| *byte == b'/').nth(2).unwrap_or(url)
}

fn emit_terms(page: Record, out: &mut Emitter) -> Result<()> {
    for term in terms(page) {
        out.emit(term, page.key());
    }
    Ok(())
}

/// Lists each of a term's pages once. Values come in input order, so a page's repeats lie together.
fn posting_list(term: &[u8], pages: &mut Values, out: &mut Emitter) -> Result<()> {
    let mut list = Vec::<Vec<u8>>::new();
    while let Some(page) = pages.next() {
        if list.last().is_none_or(|last| last != page.value()) {
            list.push(page.value().into());
        }
    }
    out.emit(term, list.join(&b' '));
    Ok(())
}

/// Emits `host SPACE term` with the term's count in one page.
struct HostTerms;

impl Map for HostTerms {
    fn map(&mut self, page: Record, out: &mut Emitter) -> Result<()> {
        let mut counts = BTreeMap::<_, i64>::new();
        for term in terms(page) {
            *counts.entry(term).or_default() += 1;
        }
        for (term, count) in counts {
            let key = [host(page.key()), &term].join(&b' ');
            out.emit(key, count);
        }
        Ok(())
    }
}

/// A host, a count and a term. It sorts each host's terms by falling count.
type RankedTerm = Sortable<(String, Reverse<u64>, String)>;

fn rank_terms(record: Record, out: &mut Emitter) -> Result<()> {
    let (host, term) = str::from_utf8(record.key())?
        .split_once(' ')
        .context("the key is a host and a term")?;
    let key: RankedTerm = Sortable((host.into(), Reverse(record.parse()?), term.into()));
    out.emit(key, ());
    Ok(())
}

/// Keeps a host's most frequent terms, which arrive first.
struct TopTerms {
    count: usize,
}

impl TopTerms {
    fn new(args: &Args) -> Result<Self> {
        let count = args.get("count")?;
        Ok(Self { count })
    }
}

impl Reduce for TopTerms {
    fn reduce(&mut self, _: &[u8], records: &mut Values, out: &mut Emitter) -> Result<()> {
        let mut host = String::new();
        let mut vector = Vec::new();
        while vector.len() < self.count
            && let Some(record) = records.next()
        {
            let Sortable((name, Reverse(times), term)) = RankedTerm::from_bytes(record.key())?;
            host = name;
            vector.push(format!("{term}:{times}"));
        }
        out.emit(host, vector.join(" "));
        Ok(())
    }
}

/// Begins a value that holds a page's own links, and not a share of another page's rank.
const LINKS_MARK: &str = ">";
const DEFAULT_DAMPING: f64 = 0.85;

/// A node is `page TAB rank TAB links`. It passes on its links, and a share of its rank to each.
fn spread_rank(node: Record, out: &mut Emitter) -> Result<()> {
    let (rank, links) = str::from_utf8(node.value())?
        .split_once('\t')
        .context("a node needs a rank and links")?;
    let share = rank.parse::<f64>()? / links.split_whitespace().count() as f64;
    for target in links.split_whitespace() {
        out.emit(target, share);
    }
    out.emit(node.key(), format!("{LINKS_MARK}{links}"));
    Ok(())
}

/// Makes a page's node again, from its links and the shares that it was given.
struct GatherRank {
    damping: f64,
}

impl GatherRank {
    fn new(args: &Args) -> Result<Self> {
        let damping = args.optional("damping")?.unwrap_or(DEFAULT_DAMPING);
        Ok(Self { damping })
    }
}

impl Reduce for GatherRank {
    fn reduce(&mut self, page: &[u8], records: &mut Values, out: &mut Emitter) -> Result<()> {
        let mut shares = 0.0;
        let mut links = String::new();
        while let Some(record) = records.next() {
            match record.value().strip_prefix(LINKS_MARK.as_bytes()) {
                Some(own_links) => links = str::from_utf8(own_links)?.into(),
                None => shares += record.parse::<f64>()?,
            }
        }
        let rank = 1.0 - self.damping + self.damping * shares;
        out.count("pagerank.pages", 1);
        out.emit(page, format!("{rank}\t{links}"));
        Ok(())
    }
}
