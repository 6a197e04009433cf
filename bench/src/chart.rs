//! Draws each column that has a goal as a line of dots, one for each function, on a logarithmic axis.

use crate::ratios::{Ratios, figure};

const LEFT: f64 = 170.0;
const OCTAVE: f64 = 130.0;
const LINE: f64 = 30.0;
const TICKS: [f64; 6] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0];

/// A ratio beyond the axis stands at its end.
fn place(ratio: f64) -> f64 {
    LEFT + OCTAVE * (ratio.clamp(TICKS[0], TICKS[TICKS.len() - 1]) / TICKS[0]).log2()
}

fn text(x: f64, y: f64, style: &str, words: &str) -> String {
    format!("<text x='{x:.0}' y='{y:.0}' {style}>{words}</text>\n")
}

fn upright(ratio: f64, top: f64, bottom: f64, style: &str) -> String {
    format!("<path d='M{:.0} {top:.0}V{bottom:.0}' {style}/>\n", place(ratio))
}

pub fn svg(tables: &[Ratios]) -> String {
    let (mut body, mut y) = (String::new(), 0.0);
    for table in tables.iter().filter(|table| table.columns.iter().any(|it| it.goal.is_some())) {
        body += &text(8.0, y + 22.0, "font-weight='bold'", &table.title);
        y += LINE;
        let bottom = y + LINE * table.columns.len() as f64;
        for tick in TICKS {
            body += &upright(tick, y, bottom, if tick == 1.0 { "stroke='#444'" } else { "stroke='#ddd'" });
            body += &text(place(tick), bottom + 16.0, "text-anchor='middle'", &format!("{tick}×"));
        }
        for column in &table.columns {
            let middle = y + LINE / 2.0;
            body += &text(8.0, middle + 4.0, "", &column.name);
            for (name, ratio) in &column.cells {
                let (x, colour) = (place(*ratio), if *ratio < 1.0 { "#c2410c" } else { "#1d4ed8" });
                body += &format!(
                    "<circle cx='{x:.0}' cy='{middle:.0}' r='4' fill='{colour}' opacity='.55'><title>{name} {}</title></circle>\n",
                    figure(*ratio)
                );
            }
            if let Some((name, ratio)) = column.cells.iter().min_by(|a, b| a.1.total_cmp(&b.1)) {
                body += &text(place(*ratio) - 8.0, middle + 4.0, "text-anchor='end' fill='#555'", name);
            }
            body += &upright(column.median(), y + 4.0, y + LINE - 4.0, "stroke='#000' stroke-width='3'");
            y += LINE;
        }
        y += LINE;
    }
    body += &text(
        8.0,
        y + 12.0,
        "",
        "A dot is a function, the slowest is named, and the bar is the median. Left of 1× the peer is faster.",
    );
    let (width, height) = (place(f64::INFINITY) + 24.0, y + 24.0);
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='#fff'/>\n{body}</svg>\n"
    )
}
