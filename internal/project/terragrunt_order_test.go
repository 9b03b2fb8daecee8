package project

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/diag"
)

const webStack = `
-- catalog/web/terragrunt.hcl --
-- catalog/web/main.tf --
-- live/dev/terragrunt.stack.hcl --
unit "web" {
  source = "../../catalog/web"
  path   = "web"
}
`

func TestFindTerragruntRoots(t *testing.T) {
	both := unit("live/dev/vpc") + unit("live/dev/app", "../vpc") + unit("live/prod/vpc") + unit("live/prod/app", "../vpc")
	tests := []struct{ name, files, from, want string }{
		{name: "one for each environment", files: both, want: "live/dev live/prod"},
		{name: "from an environment", files: both, from: "live/dev", want: "live/dev"},
		{name: "from a unit", files: both, from: "live/dev/app", want: "live/dev/app"},
		{name: "from within a unit", files: both + "-- live/dev/app/files/a --", from: "live/dev/app/files", want: "live/dev/app"},
		{name: "side by side", files: unit("infra/a") + unit("infra/b"), want: "infra"},
		{name: "at the top", files: unit("a") + unit("b"), want: "."},
		{name: "a lone unit", files: unit("infra"), want: "infra"},
		{name: "joined across folders", files: unit("infra/net/vpc") + unit("infra/apps/api", "../../net/vpc"), want: "infra"},
		{name: "not joined", files: unit("shop/api") + unit("blog/site"), want: "blog shop"},
		{name: "groups of one environment", files: unit("prod/net/vpc") + unit("prod/apps/api") + unit("prod/apps/dev-portal"), want: "prod"},
		{name: "shared units", files: unit("live/_global/dns") + unit("live/dev/app", "../../_global/dns") + unit("live/prod/app", "../../_global/dns"), want: "live/_global live/dev live/prod"},
		{name: "a unit beside the environments", files: both + unit("live/dns"), want: "live/dev live/dns live/prod"},
		{name: "regions", files: unit("prod/_global/iam") + unit("prod/us-east-1/app", "../../_global/iam") + unit("prod/eu-west-1/app"), want: "prod/_global prod/eu-west-1 prod/us-east-1"},
		{name: "environments within an account", files: unit("non-prod/us-east-1/qa/app") + unit("non-prod/us-east-1/stage/app"), want: "non-prod/us-east-1/qa non-prod/us-east-1/stage"},
		{name: "units that are environments", files: unit("live/dev") + unit("live/prod"), want: "live/dev live/prod"},
		{name: "units named after environments", files: unit("live/app-dev") + unit("live/app-prod"), want: "live/app-dev live/app-prod"},
		{name: "copies under other names", files: unit("base/dns") + unit("acme/app", "../../base/dns") + unit("globex/app", "../../base/dns"), want: "acme base globex"},
		{name: "not the module", files: app(googleProvider, ""), want: "dev"},
		{name: "from the module", files: app(googleProvider, ""), from: "modules/app", want: "dev"},
		{name: "not a template", files: unit("dev/a") + "generate \"p\" { contents = file(\"../../common/p.tf\") }\n-- common/p.tf --" + googleProvider, want: "dev"},
		{name: "not the included parent", files: "-- live/terragrunt.hcl --\n" + appSource + unit("live/dev/a") + "include { path = find_in_parent_folders() }", from: "live", want: "live/dev"},
		{name: "not the cache", files: unit("dev/a") + unit("dev/a/.terragrunt-cache/x/prod") + unit(".terragrunt-cache/y"), want: "dev"},
		{name: "beside a plain root", files: unit("dev/a") + "-- bootstrap/main.tf --" + googleProvider, want: "bootstrap dev"},
		{name: "not an example", files: unit("examples/a/b") + "-- infra/main.tf --" + googleProvider, want: "infra"},
		{name: "a stack", files: webStack, want: "live/dev"},
		{name: "a generated stack", files: webStack + unit("live/dev/.terragrunt-stack/web"), want: "live/dev"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := write(t, test.files)
			near, _ := FindRoots(filepath.Join(dir, test.from), Cache{})
			expect(t, "roots", strings.Join(each(near, func(path string) string { return relative(dir, path) }), " "), test.want)
			for _, root := range near {
				expect(t, "HasConfig", HasConfig(root), true)
				if _, err := Units(root, noInputs()); IsTerragrunt(root) && err != nil && test.files != webStack {
					t.Errorf("Units(%s): %v", root, err)
				}
			}
		})
	}
}

func TestIsTerragrunt(t *testing.T) {
	dir := write(t, "-- plain/main.tf --\n"+unit("plain/try")+unit("live/dev/a")+"-- docs/a.md --")
	for path, want := range map[string]bool{"plain": false, "docs": false, "live": true, "live/dev/a": true} {
		expect(t, path, IsTerragrunt(filepath.Join(dir, path)), want)
	}
}

func TestUnits(t *testing.T) {
	const excluded = "exclude {\n if = true\n actions = [\"all\"]\n"
	tests := []struct{ name, files, root, want string }{
		{name: "after what it needs", files: unit("dev/a", "../c") + unit("dev/b") + unit("dev/c", "../b"), want: "b c(b) a(c)"},
		{name: "both kinds of block", files: unit("dev/a", "../c") + "dependencies { paths = [\"../b\", \"../c\"] }\n" + unit("dev/b") + unit("dev/c"), want: "c b a(b,c)"},
		{name: "from an include", files: "-- root.hcl --\ndependency \"b\" { config_path = \"../b\" }\n" + unit("dev/a") + includeRoot + unit("dev/b"), want: "b a(b)"},
		{name: "from a file that it reads", files: "-- dev/x.hcl --\ndependency \"b\" { config_path = \"b\" }\n" + unit("dev/a") + "locals { x = read_terragrunt_config(\"../x.hcl\") }\n" + unit("dev/b"), want: "b a(b)"},
		{name: "outside, and what that needs", files: unit("dev/a", "../../shared/x") + unit("shared/x", "../y") + unit("shared/y") + unit("shared/z"), want: "!y !x(y) a(x)"},
		{name: "one unit", files: unit("dev/a", "../b") + unit("dev/b") + unit("dev/c"), root: "a", want: "!b a(b)"},
		{name: "disabled", files: unit("dev/a") + "dependency \"b\" {\n config_path = \"../gone\"\n enabled = false\n}", want: "a"},
		{name: "excluded", files: unit("dev/a", "../b") + unit("dev/b") + excluded + "}", want: "a"},
		{name: "excluded with its dependencies", files: unit("dev/a") + unit("dev/b", "../a") + excluded + "exclude_dependencies = true\n}\n" + unit("dev/c"), want: "c"},
		{name: "excluded from destroy", files: unit("dev/a") + "exclude {\n if = true\n actions = [\"destroy\"]\n}", want: "a"},
		{name: "JSON", files: "-- dev/a/terragrunt.hcl.json --\n" + `{"terraform": {"source": "x"}, "dependency": {"b": {"config_path": "../b"}}}` + "\n" + unit("dev/b"), want: "b a(b)"},
		{name: "generated by a stack", files: webStack + unit("live/dev/.terragrunt-stack/web"), root: "../live/dev", want: "web"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			units, err := Units(filepath.Join(write(t, test.files), "dev", test.root), noInputs())
			if err != nil {
				t.Fatal(err)
			}
			expect(t, "order", strings.Join(each(units, func(u UnitPlace) string {
				text := filepath.Base(u.Dir)
				if u.Outside {
					text = "!" + text
				}
				if len(u.Needs) > 0 {
					text += "(" + strings.Join(each(u.Needs, filepath.Base), ",") + ")"
				}
				return text
			}), " "), test.want)
		})
	}
}

func TestUnitsThatCannotBeOrdered(t *testing.T) {
	tests := []struct{ name, files, root, place, says string }{
		{"a circle", unit("dev/a", "../b") + unit("dev/b", "../a"), "dev", "dev/b/terragrunt.hcl:1", "a → b → a"},
		{"no unit", unit("dev/a", "../b"), "dev", "dev/a/terragrunt.hcl:1", "../b, where there is no unit"},
		{"a path from a command", unit("dev/a") + `dependencies { paths = [run_cmd("x")] }`, "dev", "dev/a/terragrunt.hcl:1", "cannot work out which unit"},
		{"a path from the environment", unit("dev/a") + `dependencies { paths = [get_env("VPC")] }`, "dev", "dev/a/terragrunt.hcl:1", "VPC is not set"},
		{"no parent", unit("dev/a") + includeRoot, "dev", "dev/a/terragrunt.hcl:1", "holds root.hcl"},
		{"broken", unit("dev/a") + "\ninputs = {{", "dev", "dev/a/terragrunt.hcl:3", "Correct that line"},
		{"environments", unit("live/dev/a") + unit("live/prod/a"), "live", "live:0", "live/dev, live/prod.\nName one of them, as in --root live/dev"},
		{"a stack", webStack, "live/dev", "live/dev/terragrunt.stack.hcl:1", "terragrunt stack generate"},
		{"all excluded", unit("dev/a") + "exclude {\n if = true\n actions = [\"apply\"]\n}", "dev", "dev/a/terragrunt.hcl:1", "excluded"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := write(t, test.files)
			_, err := Units(filepath.Join(dir, test.root), noInputs())
			fault, ok := errors.AsType[*diag.Error](err)
			if !ok {
				t.Fatalf("Units gave %v, want an *diag.Error", err)
			}
			expectFaultAt(t, dir, fault, test.place, test.says)
		})
	}
}
