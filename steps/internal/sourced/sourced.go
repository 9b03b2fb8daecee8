// Package sourced keeps a setting together with where it came from.
package sourced

// Value is a value and where it came from. It is zero when nothing was chosen.
type Value struct{ Text, Source string }

func By(source, value string) Value {
	if value == "" {
		return Value{}
	}
	return Value{value, source}
}
