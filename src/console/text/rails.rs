//! The edges of a graph, drawn beside a row for each node as a commit graph is.

use crate::model::GraphNode;

/// What stands to the left and to the right of a node's own mark.
pub type Rails = (String, String);

/// `None` if more than `most` lines would have to run side by side.
pub fn draw(nodes: &[GraphNode], most: usize) -> Option<Vec<Rails>> {
    let mut last_use = vec![0; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for &source in &node.after {
            *last_use.get_mut(source)? = index;
        }
    }
    // Each rail carries one node's outputs down to the last node that needs them.
    let mut rails: Vec<Option<usize>> = Vec::new();
    let mut rows = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let feeds = |rail: &Option<usize>| rail.is_some_and(|source| node.after.contains(&source));
        let ends = |rail: &Option<usize>| feeds(rail) && rail.map(|it| last_use[it]) == Some(index);
        let free = || rails.iter().position(Option::is_none).unwrap_or(rails.len());
        let own = rails.iter().position(ends).unwrap_or_else(free);
        rails.resize(rails.len().max(own + 1), None);
        if rails.len() > most {
            return None;
        }
        let left = rails.iter().position(feeds).map_or(own, |first| first.min(own));
        let right = rails.iter().rposition(feeds).map_or(own, |last| last.max(own));
        let glyph = |column: usize| match &rails[column] {
            rail if ends(rail) && column == right => '╯',
            rail if ends(rail) => '┴',
            rail if feeds(rail) && column == left => '├',
            rail if feeds(rail) && column == right => '┤',
            rail if feeds(rail) => '┼',
            Some(_) => '│',
            None if (left..right).contains(&column) => '─',
            None => ' ',
        };
        let gap = |column: usize| if (left..right).contains(&column) { '─' } else { ' ' };
        rows.push((
            (0..own).flat_map(|column| [glyph(column), gap(column)]).collect(),
            (own + 1..rails.len()).flat_map(|column| [gap(column - 1), glyph(column)]).collect(),
        ));
        rails.iter_mut().filter(|rail| ends(rail)).for_each(|rail| *rail = None);
        rails[own] = Some(index).filter(|_| last_use[index] > index);
    }
    Some(rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::EntityName;

    #[test]
    fn edges_fan_out_cross_and_join() {
        let after: [&[usize]; 7] = [&[], &[0], &[0], &[0], &[2], &[1, 3, 4], &[5]];
        let nodes = after.map(|it| GraphNode { entity: EntityName::new("n"), after: it.into() });
        let rows = draw(&nodes, 3).unwrap();
        let rows: Vec<_> = rows.iter().map(|(left, right)| format!("{left}o{right}")).collect();
        assert_eq!(rows, ["o", "├─o", "├─│─o", "o │ │", "│ │ o", "o─┴─╯", "o    "]);
        assert_eq!(draw(&nodes, 2), None);
    }
}
