package resources

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Fingerprint stands for an object's planned values without holding them. Its keys are paths such as
// template.containers.image. They have no indexes, since a cloud may list things in another order.
type Fingerprint map[string]Mark

// Mark is what a plan has at one path.
type Mark struct {
	Digests []string `json:"digests,omitempty"`
	// Zero is set if one of the values is false or 0, which a cloud may leave out.
	Zero bool `json:"zero,omitempty"`
	// Unknown and Secret are set if there is more, at the path or below it, than Digests has.
	Unknown bool `json:"unknown,omitempty"`
	Secret  bool `json:"secret,omitempty"`
}

// Planned is a change's values as a plan has them. Unknown and Sensitive mirror Values, with true at each such value.
type Planned struct{ Values, Unknown, Sensitive json.RawMessage }

// FingerprintOf leaves out what is sensitive or isSecret: a password can be guessed from its digest.
func FingerprintOf(planned Planned, isSecret func(string) bool) Fingerprint {
	f := Fingerprint{}
	for _, l := range leavesOf(planned) {
		mark := f[l.path]
		switch {
		case l.unknown:
			mark.Unknown = true
		case l.text == "":
			continue
		case l.sensitive || isSecret(l.text) || isSecret(l.key):
			mark.Secret = true
		case l.isZero():
			mark.Zero = true
		default:
			mark.Digests = append(mark.Digests, l.digest())
			slices.Sort(mark.Digests)
			mark.Digests = slices.Compact(mark.Digests)
		}
		f[l.path] = mark
	}
	return f
}

// FilledFrom takes from a later plan what the fingerprint lacks, which is everything if it is nil.
// The result has digests of secrets, so it is not for keeping.
func (f Fingerprint) FilledFrom(later Planned) Fingerprint {
	later.Sensitive = nil
	all := FingerprintOf(later, func(string) bool { return false })
	if f == nil {
		return all
	}
	filled := maps.Clone(f)
	maps.DeleteFunc(filled, func(path string, _ Mark) bool { return f.isOpenAt(path) })
	for path, mark := range all {
		if f.isOpenAt(path) {
			filled[path] = mark
		}
	}
	return filled
}

func (f Fingerprint) isOpenAt(path string) bool {
	for at, mark := range f {
		if (mark.Unknown || mark.Secret) && isWithin(path, at) {
			return true
		}
	}
	return false
}

// HasSecret reports whether a value was left out for being secret.
func (f Fingerprint) HasSecret() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(f)), func(mark Mark) bool { return mark.Secret })
}

// UnknownPaths lists where the plan did not know a value.
func (f Fingerprint) UnknownPaths() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(path string) bool { return !f[path].Unknown })
}

func isWithin(path, outer string) bool { return strings.HasPrefix(path+".", outer+".") }

// Overlaps reports whether one of two paths is, or holds, the other.
func Overlaps(a, b string) bool { return isWithin(a, b) || isWithin(b, a) }

// Rewrites reports whether a change gives an object another value at a path.
func Rewrites(before json.RawMessage, after Planned, path string) bool {
	at := func(values Planned) []leaf {
		values.Sensitive = nil
		return slices.DeleteFunc(leavesOf(values), func(l leaf) bool { return !Overlaps(l.path, path) || (l.text == "" && !l.unknown) })
	}
	return !slices.Equal(at(Planned{Values: before}), at(after))
}

// Holds reports whether an object has, at a path, the secret or the name that a random resource has drawn.
func Holds(values json.RawMessage, path string, drawn json.RawMessage) bool {
	a := attributesOf(drawn)
	return slices.ContainsFunc(leavesOf(Planned{Values: values}), func(l leaf) bool {
		return Overlaps(l.path, path) && slices.ContainsFunc([]string{"result", "hex", "base64", "private_key_pem", "public_key_openssh"}, func(name string) bool {
			return a.text(name) != "" && strings.Contains(l.text, strings.TrimSpace(a.text(name)))
		})
	})
}

// leaf is one string, number or boolean, or the place of one.
type leaf struct {
	path, key          string // key is that in a map, such as a label's name
	text               string
	isNull             bool
	unknown, sensitive bool
}

// effective names the attributes in which a provider has all of an object's labels, with its own defaults.
var effective = map[string]string{"effective_labels": "labels", "terraform_labels": "labels", "effective_annotations": "annotations", "tags_all": "tags"}

func leavesOf(planned Planned) (leaves []leaf) {
	// Without a schema, a block is told from a map by being in a list.
	var walk func(at leaf, node Planned, isBlock bool)
	walk = func(at leaf, node Planned, isBlock bool) {
		at.unknown, at.sensitive = string(node.Unknown) == "true", at.sensitive || string(node.Sensitive) == "true"
		object, unknown, sensitive := attributesOf(node.Values), attributesOf(node.Unknown), attributesOf(node.Sensitive)
		switch items := itemsOf(node.Values); {
		case object != nil:
			for name := range unknown {
				if _, known := object[name]; !known {
					object[name] = nil // a plan leaves out what it does not know
				}
			}
			for _, name := range slices.Sorted(maps.Keys(object)) {
				inner, own := at, effective[name]
				switch {
				case !isBlock:
					inner.key += name + "="
				case own == "":
					inner.path = strings.TrimPrefix(at.path+"."+name, ".")
				case string(unknown[name]) == "true" && len(attributesOf(object[own])) == 0:
					continue // it is unknown for having none
				default:
					inner.path = strings.TrimPrefix(at.path+"."+own, ".")
				}
				walk(inner, Planned{object[name], unknown[name], sensitive[name]}, false)
			}
		case items != nil:
			padding := make([]json.RawMessage, len(items))
			unknown, sensitive := append(itemsOf(node.Unknown), padding...), append(itemsOf(node.Sensitive), padding...)
			for i, item := range items {
				walk(at, Planned{item, unknown[i], sensitive[i]}, at.key == "")
			}
		default:
			if at.isNull = node.Values == nil || string(node.Values) == "null"; json.Unmarshal(node.Values, &at.text) != nil {
				at.text = string(node.Values)
			}
			leaves = append(leaves, at)
		}
	}
	walk(leaf{}, planned, true)
	return leaves
}

func (l leaf) isZero() bool { return l.key == "" && (l.text == "false" || l.text == "0") }

// digest is short: it has only to tell two values apart.
func (l leaf) digest() string {
	text := l.text
	switch {
	case l.path == "task_definition":
		text = canonical(revision.ReplaceAllString(text, ""))
	case !describes(l.path):
		text = canonical(text)
	}
	sum := sha256.Sum256([]byte(l.key + text))
	return hex.EncodeToString(sum[:4])
}

var (
	fullName        = regexp.MustCompile(`^(arn:|https://[\w.-]+\.googleapis\.com/|/*([\w.-]+/)?(projects|organizations|folders|regions|zones|global)/)\S*$`)
	revision        = regexp.MustCompile(`:\d+$`)
	accountRoot     = regexp.MustCompile(`^arn:[\w-]+:iam::(\d+):root$`)
	protocolNumbers = map[string]string{"all": "-1", "icmp": "1", "tcp": "6", "udp": "17", "icmpv6": "58"}
	wholeCPUs       = regexp.MustCompile(`^(\d+)000m$`)
)

// canonical is the same for the ways in which a plan and a cloud write one value.
func canonical(text string) string {
	text = strings.TrimSpace(text)
	if json.Valid([]byte(text)) && strings.ContainsAny(text, "{[") {
		// A policy comes back in another order, and without the brackets around a single item.
		var parts []string
		for _, l := range leavesOf(Planned{Values: json.RawMessage(text)}) {
			if name := strings.Trim(l.path+"."+strings.ReplaceAll(l.key, "=", "."), "."); l.text != "" && !l.isZero() {
				parts = append(parts, fmt.Sprintf("%q=%q", name, accountRoot.ReplaceAllString(l.text, "$1")))
			}
		}
		slices.Sort(parts)
		return strings.Join(slices.Compact(parts), ",")
	}
	if fullName.MatchString(text) {
		text = text[strings.LastIndexAny(text, "/:")+1:]
	}
	text = strings.ToLower(strings.TrimSuffix(wholeCPUs.ReplaceAllString(text, "$1"), "."))
	return cmp.Or(protocolNumbers[text], text)
}
