//! A part of a sorted list.

use std::ops::RangeInclusive;

/// All the items of a sorted list that lie in one range. It answers a question only if that range settles it.
pub struct Excerpt<T> {
    items: Vec<T>,
    known: RangeInclusive<T>,
}

impl<T: Copy + Ord> Excerpt<T> {
    /// `items` is what a query for the first `limit` items in the range `asked` has found.
    pub fn new(items: Vec<T>, asked: RangeInclusive<T>, limit: usize) -> Self {
        let known = match items.last() {
            Some(&last) if items.len() >= limit => *asked.start()..=last,
            _ => asked,
        };
        Self { items, known }
    }

    pub fn insert(&mut self, item: T) {
        if self.known.contains(&item)
            && let Err(position) = self.items.binary_search(&item)
        {
            self.items.insert(position, item);
        }
    }

    pub fn remove(&mut self, item: T) {
        if let Ok(position) = self.items.binary_search(&item) {
            self.items.remove(position);
        }
    }

    pub fn contains(&self, item: T) -> Option<bool> {
        if self.known.contains(&item) { Some(self.items.binary_search(&item).is_ok()) } else { None }
    }

    /// The first items in a range.
    pub fn first(&self, range: RangeInclusive<T>, limit: usize) -> Option<&[T]> {
        if range.start() < self.known.start() {
            return None;
        }
        let found = self.within(&range);
        if found.len() >= limit {
            return Some(&found[..limit]);
        }
        if range.end() <= self.known.end() { Some(found) } else { None }
    }

    /// The last items in a range, in rising order.
    pub fn last(&self, range: RangeInclusive<T>, limit: usize) -> Option<&[T]> {
        if range.end() > self.known.end() {
            return None;
        }
        let found = self.within(&range);
        if found.len() >= limit {
            return Some(&found[found.len() - limit..]);
        }
        if range.start() >= self.known.start() { Some(found) } else { None }
    }

    fn within(&self, range: &RangeInclusive<T>) -> &[T] {
        let from_start = &self.items[self.items.partition_point(|item| item < range.start())..];
        &from_start[..from_start.partition_point(|item| item <= range.end())]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_answers_only_what_its_range_settles() {
        let mut excerpt = Excerpt::new(vec![20, 30], 10..=99, 2);
        excerpt.insert(15);
        excerpt.insert(40);
        excerpt.remove(20);
        assert_eq!(excerpt.first(10..=99, 2), Some(&[15, 30][..]));
        assert_eq!(excerpt.first(16..=30, 2), Some(&[30][..]));
        assert_eq!(excerpt.last(0..=29, 1), Some(&[15][..]));
        assert_eq!([excerpt.first(10..=99, 3), excerpt.first(9..=30, 1)], [None, None]);
        assert_eq!([excerpt.last(10..=31, 1), excerpt.last(9..=30, 3)], [None, None]);
        assert_eq!([excerpt.contains(20), excerpt.contains(40)], [Some(false), None]);
    }
}
