package sandbox

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tfhatch/tfhatch/internal/lists"
)

// encode marshals the package's own values, which cannot fail.
func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("sandbox: encode %T: %v", value, err))
	}
	return data
}

func clone[T any](value *T) *T {
	copied := new(T)
	if err := json.Unmarshal(encode(value), copied); err != nil {
		panic(fmt.Sprintf("sandbox: copy %T: %v", value, err))
	}
	return copied
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(status)
	_, _ = w.Write(encode(body)) // fails only when the client has gone
}

// members are the fields of a JSON object.
type members map[string]json.RawMessage

// membersOf returns an empty set and false for anything but an object.
func membersOf(data json.RawMessage) (members, bool) {
	var fields members
	if json.Unmarshal(data, &fields) != nil || fields == nil {
		return members{}, false
	}
	return fields, true
}

// hasField tells a zero from an absent field, which the generated types cannot.
func hasField(data json.RawMessage, path ...string) bool {
	for _, name := range path {
		fields, _ := membersOf(data)
		data = fields[name]
	}
	return data != nil && string(data) != "null"
}

// mergePatch applies a JSON merge patch (RFC 7386), which is how Storage patches.
func mergePatch(target, patch json.RawMessage) json.RawMessage {
	changes, ok := membersOf(patch)
	if !ok {
		return patch
	}
	fields, _ := membersOf(target)
	for name, value := range changes {
		if string(value) == "null" {
			delete(fields, name)
		} else {
			fields[name] = mergePatch(fields[name], value)
		}
	}
	return encode(fields)
}

// applyMask returns current with the fields that an update mask names taken
// from update. Without a mask the update replaces everything.
func applyMask[T any](current, update *T, mask string) (*T, error) {
	if mask == "" || mask == "*" {
		return clone(update), nil
	}
	merged, source := encode(current), encode(update)
	for path := range strings.SplitSeq(mask, ",") {
		merged = copyField(merged, source, strings.Split(path, "."))
	}
	result := new(T)
	if err := json.Unmarshal(merged, result); err != nil {
		return nil, invalid("Invalid update mask %q.", mask)
	}
	return result, nil
}

func copyField(target, source json.RawMessage, path []string) json.RawMessage {
	if len(path) == 0 {
		return source
	}
	fields, _ := membersOf(target)
	from, _ := membersOf(source)
	name := camelCase(path[0])
	fields[name] = copyField(fields[name], from[name], path[1:])
	return encode(fields)
}

func camelCase(snake string) string {
	return regexp.MustCompile(`_[a-z]`).ReplaceAllStringFunc(snake, func(s string) string {
		return strings.ToUpper(s[1:])
	})
}

// matches reports whether all of s matches the expression.
func matches(expr, s string) bool {
	return regexp.MustCompile("^(?:" + expr + ")$").MatchString(s)
}

// sorted returns a map's values in the order of its keys.
func sorted[T any](byName map[string]T) []T {
	return lists.Map(slices.Sorted(maps.Keys(byName)), func(name string) T { return byName[name] })
}

// inLocation lists the resources in the location that a call names; "-" is all.
func inLocation[T any](c *call, byName map[string]T) []T {
	location := c.PathValue("location")
	found := maps.Clone(byName)
	maps.DeleteFunc(found, func(name string, _ T) bool {
		return location != "-" && !strings.Contains(name, "/locations/"+location+"/")
	})
	return sorted(found)
}

func timestamp() string {
	return time.Now().UTC().Format("2006-01-02T15:04:05.000Z")
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.Read(data) // documented never to fail
	return data
}

func randomHex(bytes int) string {
	return hex.EncodeToString(randomBytes(bytes))
}

func newEtag() string {
	return base64.StdEncoding.EncodeToString(randomBytes(9))
}

func newUID() string {
	return strings.Join([]string{randomHex(4), randomHex(2), randomHex(2), randomHex(2), randomHex(6)}, "-")
}
