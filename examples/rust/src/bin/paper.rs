//! Jobs from section 2.3 of the MapReduce paper that need code, and PageRank. Pages are lines of `URL TAB text`.

use mapreduce::{Args, Context, Emitter, Functions, Map, Record, Result, Sortable, Values};
use std::{cmp::Reverse, collections::BTreeMap};

fn terms(page: Record<'_>) -> impl Iterator<Item = Vec<u8>> {
    page.value()
        .split(|byte| !byte.is_ascii_alphanumeric())
        .filter(|term| !term.is_empty())
        .map(<[u8]>::to_ascii_lowercase)
}

fn host(url: &[u8]) -> &[u8] {
    url.split(|byte| *byte == b'/').nth(2).unwrap_or(url)
}

/// Values come in input order, so a page's repeats lie together.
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

/// A host's terms arrive by falling count, since the count is in the key.
fn top_terms(
    args: &Args,
) -> Result<impl FnMut(&[u8], &mut Values, &mut Emitter) -> Result<()> + use<>> {
    let count: usize = args.get("count")?;
    Ok(move |_: &[u8], records: &mut Values, out: &mut Emitter| {
        let (mut host, mut vector) = (String::new(), Vec::new());
        while let Some(record) = records.next().filter(|_| vector.len() < count) {
            let Sortable((name, Reverse(times), term)) =
                Sortable::<(String, Reverse<u64>, String)>::from_bytes(record.key())?;
            host = name;
            vector.push(format!("{term}:{times}"));
        }
        out.emit(host, vector.join(" "));
        Ok(())
    })
}

/// Counts a page's terms before it emits them.
struct HostTerms;

impl Map for HostTerms {
    fn map(&mut self, page: Record, out: &mut Emitter) -> Result<()> {
        let mut counts = BTreeMap::<_, i64>::new();
        terms(page).for_each(|term| *counts.entry(term).or_default() += 1);
        counts
            .into_iter()
            .for_each(|(term, count)| out.emit([host(page.key()), &term].join(&b' '), count));
        Ok(())
    }
}

/// A node is `page TAB rank TAB links`. It passes on its links, and a share of its rank to each.
fn spread_rank(node: Record, out: &mut Emitter) -> Result<()> {
    let (rank, links) = str::from_utf8(node.value())?
        .split_once('\t')
        .context("a node needs a rank and links")?;
    let share = rank.parse::<f64>()? / links.split_whitespace().count() as f64;
    links
        .split_whitespace()
        .for_each(|target| out.emit(target, share));
    out.emit(node.key(), format!(">{links}"));
    Ok(())
}

fn gather_rank(
    args: &Args,
) -> Result<impl FnMut(&[u8], &mut Values, &mut Emitter) -> Result<()> + use<>> {
    let damping: f64 = args.optional("damping")?.unwrap_or(0.85);
    Ok(
        move |page: &[u8], records: &mut Values, out: &mut Emitter| {
            let (mut sum, mut links) = (0.0, String::new());
            while let Some(record) = records.next() {
                match record.value().strip_prefix(b">") {
                    Some(own) => links = str::from_utf8(own)?.into(),
                    None => sum += record.parse::<f64>()?,
                }
            }
            out.count("pagerank.pages", 1);
            out.emit(page, format!("{}\t{links}", 1.0 - damping + damping * sum));
            Ok(())
        },
    )
}

fn main() -> std::process::ExitCode {
    Functions::new()
        .map("terms", |page, out| {
            terms(page).for_each(|term| out.emit(term, page.key()));
            Ok(())
        })
        .reduce("postingList", posting_list)
        .map_with("hostTerms", |_| Ok(HostTerms))
        .map("rankTerms", |record, out| {
            let (host, term) = str::from_utf8(record.key())?
                .split_once(' ')
                .context("the key is a host and a term")?;
            out.emit(
                Sortable((
                    host.to_owned(),
                    Reverse(record.parse::<u64>()?),
                    term.to_owned(),
                )),
                (),
            );
            Ok(())
        })
        .reduce_with("topTerms", top_terms)
        .map("spreadRank", spread_rank)
        .reduce_with("gatherRank", gather_rank)
        .main()
}
