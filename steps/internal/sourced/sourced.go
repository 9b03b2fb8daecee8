// Package sourced keeps a setting together with where it came from.
package sourced

// Value is a value and where it came from. It is zero when nothing was chosen.
type Value struct{ Text, Source string }

// By is zero for an empty text.
func By(source, text string) Value {
	if text == "" {
		return Value{}
	}
	return Value{text, source}
}
