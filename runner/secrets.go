package runner

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maskText = "(sensitive)"
	// Masking anything shorter wherever it occurs would garble the output, and give
	// the value away by where it was masked. So that is masked only as a value.
	shortestSecret = 5
	// A longer secret is in no name by chance.
	longestCoincidence = 20
)

// secrets is the set of values that must not leave a run.
type secrets struct {
	mu      sync.RWMutex
	added   map[string]bool
	forms   []form
	short   []string
	phrases []string // the secrets with spaces, at which a tool may wrap them
	names   map[string]bool
	shown   []string // texts that stay whole even if a secret happens to be a part of them
}

// form is one way to write a secret.
type form struct {
	text string
	// Masking it within a name would garble that, and give the secret away to whoever knows the name.
	isInName, isName bool
}

func (f *form) compareWith(name string) {
	if len(f.text) <= longestCoincidence && strings.Contains(name, f.text) {
		f.isInName, f.isName = true, f.isName || name == f.text
	}
}

func newSecrets() *secrets { return &secrets{added: map[string]bool{}, names: map[string]bool{}} }

func (s *secrets) add(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if secret = strings.TrimSpace(secret); secret == "" || s.added[secret] {
		return
	} else if len(secret) < shortestSecret {
		s.added[secret], s.short = true, append(s.short, secret)
		return
	}
	for _, text := range formsOf(secret) {
		if len(text) >= shortestSecret && !s.added[text] {
			f := form{text: text}
			for name := range s.names {
				f.compareWith(name)
			}
			s.added[text], s.forms = true, append(s.forms, f)
			if strings.Contains(text, " ") && !strings.Contains(secret, "\n") {
				s.phrases = append(s.phrases, text)
			}
		}
	}
}

func (s *secrets) spare(names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		if !s.names[name] {
			s.names[name] = true
			for i := range s.forms {
				s.forms[i].compareWith(name)
			}
		}
	}
}

func (s *secrets) show(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text != "" && !s.added[text] {
		s.shown = append(s.shown, text)
	}
}

type span struct{ from, to int }

// occurrences also finds those that overlap.
func occurrences(text, part string) (found []span) {
	for from := 0; ; from++ {
		i := strings.Index(text[from:], part)
		if i < 0 {
			return found
		}
		from += i
		found = append(found, span{from, from + len(part)})
	}
}

func (s *secrets) mask(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found []span
	for _, f := range s.forms {
		for _, at := range occurrences(text, f.text) {
			if !f.isName && (!f.isInName || standsAlone(text, at)) {
				found = append(found, at)
			}
		}
	}
	for _, secret := range s.short {
		found = append(found, slices.DeleteFunc(occurrences(text, secret), func(at span) bool { return s.names[secret] || !isValue(text, at) })...)
	}
	for _, phrase := range s.phrases {
		found = append(found, slices.DeleteFunc(wrappedParts(text, phrase), func(at span) bool { return s.names[text[at.from:at.to]] })...)
	}
	if len(found) == 0 {
		return text
	}
	for _, shown := range s.shown {
		for _, whole := range occurrences(text, shown) {
			found = slices.DeleteFunc(found, func(at span) bool { return whole.from <= at.from && at.to <= whole.to })
		}
	}

	slices.SortFunc(found, func(a, b span) int { return a.from - b.from })
	var masked strings.Builder
	end := 0
	for _, at := range found {
		if at.from >= end {
			masked.WriteString(text[end:at.from] + maskText)
		}
		end = max(end, at.to)
	}
	return masked.String() + text[end:]
}

var (
	nameBefore = regexp.MustCompile(`(?:[\w/-]|\w\.)$`)
	// An escape, a colour or a short option is no part of what follows it.
	escapeEnd = regexp.MustCompile(`(?:\\[nrt]|\\u[0-9a-f]{4}|%[0-9A-F]{2}|\[[\d;]*m| -\w)$`)
	nameAfter = regexp.MustCompile(`^(?:[\w/-]|\.\w)`)
)

// standsAlone reports whether a part of a text is no piece of a longer name or of a path.
func standsAlone(text string, at span) bool {
	before := text[max(0, at.from-8):at.from]
	return (!nameBefore.MatchString(before) || escapeEnd.MatchString(before)) && !nameAfter.MatchString(text[at.to:min(len(text), at.to+2)])
}

// isValue reports whether a part of a text stands in quotes, after NAME= or as a URL's password.
func isValue(text string, at span) bool {
	before, after := text[:at.from], strings.TrimLeft(text[at.to:], `\`)
	for _, marks := range []string{`""`, `''`, ":@"} {
		if strings.HasSuffix(before, marks[:1]) && strings.HasPrefix(after, marks[1:]) {
			return true
		}
	}
	return strings.HasSuffix(before, "=") && standsAlone(text, at)
}

// Masked returns a copy of value without the secrets, for output that does not pass through a run.
// The names are as for Task.Spare.
func Masked[T any](value T, hidden, names []string) T {
	s := newSecrets()
	s.spare(names)
	for _, secret := range hidden {
		s.add(secret)
	}
	return redact(s, value)
}

// Redacted is Masked with the secrets of a run, for what a step hands on by another way than an event.
func Redacted[T any](t *Task, value T) T { return redact(t.run.feed.secrets, value) }

// redact returns a copy of value with every secret masked. It goes by
// reflection so that a field added later cannot be forgotten.
func redact[T any](s *secrets, value T) T {
	s.maskWithin(reflect.ValueOf(&value).Elem())
	return value
}

func (s *secrets) maskWithin(v reflect.Value) {
	if !v.CanSet() || v.IsZero() {
		return
	}
	switch {
	case v.Type() == reflect.TypeFor[string](): // named string types are fixed words
		v.SetString(s.mask(v.String()))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		if raw := string(v.Bytes()); s.mask(raw) != raw {
			v.SetBytes([]byte(`"` + maskText + `"`))
		}
	case v.Kind() == reflect.Pointer:
		clone := reflect.New(v.Type().Elem())
		clone.Elem().Set(v.Elem())
		v.Set(clone)
		s.maskWithin(clone.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			s.maskWithin(v.Index(i))
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).Tag.Get("mask") != "no" { // IDs, which views and programs match on
				s.maskWithin(v.Field(i))
			}
		}
	}
}
