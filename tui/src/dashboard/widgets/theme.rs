//! Styles and borders. Only the terminal's own sixteen colours are used, so that light and dark themes both work.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding};
use unicode_width::UnicodeWidthStr;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dim();
pub const ACCENT: Style = Style::new().cyan();
pub const TITLE: Style = Style::new().cyan().bold().not_dim();
pub const GOOD: Style = Style::new().green();
pub const WARNING: Style = Style::new().yellow();
pub const BAD: Style = Style::new().red().bold();
pub const TIMING: Style = Style::new().magenta();
/// Needs no colour.
pub const SELECTED: Style = Style::new().reversed();

pub fn panel(title: &str) -> Block<'static> {
    let title = Span::styled(format!(" {title} "), TITLE);
    Block::bordered().border_type(BorderType::Rounded).border_style(FAINT).padding(Padding::horizontal(1)).title(title)
}

/// For the right end of a panel's border.
pub fn remark(text: &str) -> Line<'static> {
    Line::styled(format!(" {text} "), PLAIN.not_dim()).right_aligned()
}

/// A share between 0 and 1 as a bar on a track, which differ in weight as well as in colour.
pub fn meter(share: f64, width: usize, style: Style) -> [Span<'static>; 2] {
    let filled = ((share * width as f64).round() as usize).min(width);
    [Span::styled("━".repeat(filled), style), Span::styled("─".repeat(width - filled), FAINT)]
}

pub fn wants_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn remove_colour(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        cell.set_fg(Color::Reset).set_bg(Color::Reset);
    }
}

/// Draws a panel, and returns the room inside it.
pub fn framed(frame: &mut Frame, area: Rect, panel: Block) -> Rect {
    let inner = panel.inner(area);
    frame.render_widget(panel, area);
    inner
}

/// `label ━━━━────── figures`, with the meter taking the room that is left.
pub fn gauge(label: &str, share: f64, style: Style, figures: &str, width: u16) -> Line<'static> {
    let [bar, track] = meter(share, usize::from(width).saturating_sub(label.width() + figures.width() + 2), style);
    Line::from_iter([format!("{label} ").into(), bar, track, format!(" {figures}").into()])
}

/// The first parts, with `gap` between them.
pub fn as_many_as_fit(
    parts: impl IntoIterator<Item = impl Into<Line<'static>>>,
    gap: Span<'static>,
    width: u16,
) -> Line<'static> {
    let mut parts = parts.into_iter().map(Into::into);
    let mut line = parts.next().unwrap_or_default();
    for part in parts {
        if line.width() + gap.width() + part.width() > width.into() {
            break;
        }
        line.spans.push(gap.clone());
        line.spans.extend(part.spans);
    }
    line
}
