// This replaces the theme's script of the same name. Its 1.5 MB of icons would take the page with
// the 3-D view over 10 MB, and the theme's styles draw the same icons from a font.
