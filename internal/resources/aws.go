package resources

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// awsTable is assets/resources-aws.yaml, which explains its parts and the notation of formats.
type awsTable struct {
	Imports            map[string]string
	ImportsAfterCreate map[string]string `yaml:"imports_after_create"`
	NotImportedByID    words             `yaml:"not_imported_by_id"`
	LoseASecret        words             `yaml:"lose_a_secret"`
	Repeatable         words
	HoldsData          words            `yaml:"holds_data"`
	WholeIfThere       words            `yaml:"whole_if_there"`
	SetAfterCreate     map[string]words `yaml:"set_after_create"`
}

var knownOfAWS = builtIn[awsTable]("resources-aws.yaml")

// awsName is how the table names a type. It is "" for another provider's.
func awsName(resourceType string) string {
	if name, isAWS := strings.CutPrefix(resourceType, "aws_"); isAWS {
		return name
	}
	return ""
}

// awsID is what an import ID is made of.
type awsID struct {
	planned attributes
	// given has the parts that are no arguments.
	given map[string]string
}

func awsImportID(name string, a attributes, defaults Defaults) (string, bool) {
	region := cmp.Or(a.text("region"), defaults.Region)
	partition, domain := partitionOf(region)
	parts := awsID{a, map[string]string{"account": defaults.Project, "region": region, "partition": partition, "domain": domain}}
	id, ok := parts.fill(knownOfAWS().Imports[name])
	if ok && region != defaults.Region {
		id = inRegion(id, a)
	}
	return id, ok
}

func awsImportIDAfterCreate(name, id string, a attributes) (string, bool) {
	format := cmp.Or(knownOfAWS().ImportsAfterCreate[name], "{id}")
	switch {
	case knownOfAWS().LoseASecret.has(name):
		return "", false
	case knownOfAWS().NotImportedByID.has(name):
		format = knownOfAWS().Imports[name]
	}
	id, ok := awsID{a, map[string]string{"id": id}}.fill(format)
	if ok {
		id = inRegion(id, a)
	}
	return id, ok
}

// inRegion is for version 6, in which a resource may have a region of its own. An
// import does not read that from the configuration, and would find nothing.
func inRegion(id string, a attributes) string {
	if region := a.text("region"); region != "" {
		return id + "@" + region
	}
	return id
}

// partitionOf is empty for the isolated partitions, whose IDs are then unknown.
func partitionOf(region string) (partition, domain string) {
	switch {
	case strings.Contains(region, "-iso"):
		return "", ""
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn", "amazonaws.com.cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov", "amazonaws.com"
	case strings.HasPrefix(region, "eusc-"):
		return "aws-eusc", "amazonaws.eu"
	}
	return "aws", "amazonaws.com"
}

var (
	awsPlaceholder = regexp.MustCompile(`\{([\w|:]+)\}|\[([^{]*)\{(\w+)\}\]`)
	beforeName     = regexp.MustCompile(`^(arn:([^:]*:){4}[^:/]+[:/]|https://)`)
	generatedName  = regexp.MustCompile(`terraform-[[:alnum:]]+$`)
)

func (p awsID) fill(format string) (string, bool) {
	known := format != ""
	id := awsPlaceholder.ReplaceAllStringFunc(format, func(placeholder string) string {
		match := awsPlaceholder.FindStringSubmatch(placeholder)
		required, separator, optional := match[1], match[2], match[3]
		if optional != "" && p.planned.isUnset(optional) {
			return ""
		}
		var value string
		for choice := range strings.SplitSeq(required+optional, "|") {
			value = cmp.Or(value, p.part(choice))
		}
		known = known && value != ""
		return separator + value
	})
	if !known {
		return "", false
	}
	return id, true
}

func (p awsID) part(choice string) string {
	name, form, _ := strings.Cut(choice, ":")
	value := cmp.Or(p.planned.text(name), p.given[name])
	switch {
	case name == "sources":
		return ruleSources(p.planned)
	case form == "name":
		return beforeName.ReplaceAllString(value, "")
	case form == "generated":
		return generatedName.FindString(value)
	case slices.Contains([]string{"true", "false"}, string(p.planned[name])):
		return string(p.planned[name])
	}
	return value
}

// ruleSources joins all that a security group rule admits. It is "" if any of that is unknown.
func ruleSources(a attributes) string {
	var sources []string
	for _, name := range []string{"cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids"} {
		var list []string
		if json.Unmarshal(a[name], &list) != nil || slices.Contains(list, "") {
			return ""
		}
		sources = append(sources, list...)
	}
	if string(a["self"]) == "true" {
		sources = append(sources, "self")
	} else if group := a.text("source_security_group_id"); group != "" {
		sources = append(sources, group)
	}
	return strings.Join(sources, "_")
}
