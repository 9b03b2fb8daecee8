package project

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// generator writes a root in which resources, locals and modules refer to each other at random.
type generator struct {
	*rand.Rand
	archive strings.Builder
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// module writes the module in dir. Everything refers only to what came before it, so there is no cycle.
func (g *generator) module(dir string, depth int) {
	var text strings.Builder
	text.WriteString("variable \"a\" { default = 1 }\nvariable \"b\" { default = 1 }\n")
	values, blocks := []string{"1", "var.a", "var.b"}, []string{"", "", ""}
	for i := range 8 - 2*depth {
		name := fmt.Sprint("n", i)
		repeat, key, _ := strings.Cut(g.pick("|", "|", "count = 2|[1]", `for_each = toset(["k", "$${odd} \"key\""])|["k"]`), "|")
		meta := fmt.Sprintf("%s\ndepends_on = [%s]", repeat, g.pick("", g.pick(blocks...)))
		switch kind := g.IntN(5); {
		case kind == 0 && i > 0:
			fmt.Fprintf(&text, "locals { %s = [%s] }\n", name, g.pick(values...))
			values = append(values, "local."+name)
		case kind < 3 && i > 0 && depth < 2:
			g.module(dir+name+"/", depth+1)
			fmt.Fprintf(&text, "module %q {\nsource = \"./%[1]s\"\na = %s\nb = %s\n%s\n}\n", name, g.pick(values...), g.pick(values...), meta)
			call := "module." + name
			values, blocks = append(values, call+key+".a", call+g.pick(key+".b", key, "")), append(blocks, call)
		default:
			fmt.Fprintf(&text, "resource \"terraform_data\" %q {\ninput = %s\n%s\n}\n", name, g.pick(values...), meta)
			values, blocks = append(values, "terraform_data."+name+key+".id"), append(blocks, "terraform_data."+name)
		}
	}
	fmt.Fprintf(&text, "output \"a\" { value = %s }\noutput \"b\" { value = %s }\n", g.pick(values...), g.pick(values...))
	fmt.Fprintf(&g.archive, "-- %smain.tf --\n%s", dir, text.String())
}

// Terraform is the oracle twice over: its graph says what has to be held, and
// a plan with the targets must create all the rest and nothing else.
func TestHoldingBackAgreesWithTerraform(t *testing.T) {
	if testing.Short() {
		t.Skip("runs Terraform")
	}
	if _, err := exec.LookPath("terraform"); err != nil {
		if os.Getenv("TFHATCH_TEST_STRICT") != "" || os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
			g.module("", 0)
			dir, modules := write(t, g.archive.String()), &tree{}
			if err := (&treeLoader{parsed: map[string]*module{}}).load(modules, dir); err != nil {
				t.Fatal(err)
			}
			var resources []string
			modules.walk(func(t *tree) {
				for key := range t.resources {
					resources = append(resources, t.prefix+key)
				}
			})
			slices.Sort(resources)

			runTerraform(t, dir, "get")
			ours, theirs := newGraph(modules), terraformGraph(t, dir)
			for _, resource := range resources {
				expect(t, "dependents of "+resource, within(resources, ours.reach([]string{resource})), within(resources, theirs.reach([]string{resource})))
			}

			held := ours.reach([]string{g.pick(resources...)})
			var planned []string
			if list := targets(rootScope(modules, nil, noInputs(), artifactRegistryHost), held); len(list) > 0 {
				planned = plannedInstances(t, dir, list)
			}
			free := slices.DeleteFunc(plannedInstances(t, dir, nil), func(address string) bool {
				_, isHeld := held[regexp.MustCompile(`\[.*?\]`).ReplaceAllString(address, "")]
				return isHeld
			})
			expect(t, "planned", strings.Join(planned, " "), strings.Join(free, " "))
			if t.Failed() {
				t.Log(g.archive.String())
			}
		})
	}
}

func within(resources []string, reached map[string]string) []string {
	return slices.DeleteFunc(slices.Clone(resources), func(address string) bool { _, found := reached[address]; return !found })
}

func terraformGraph(t *testing.T, dir string) graph {
	g := graph{dependents: map[string][]string{}}
	for _, edge := range regexp.MustCompile(`"(\S+)" -> "(\S+)"`).FindAllStringSubmatch(runTerraform(t, dir, "graph"), -1) {
		g.link(edge[2], edge[1])
	}
	return g
}

func plannedInstances(t *testing.T, dir string, targets []string) []string {
	output := runTerraform(t, dir, append([]string{"plan", "-no-color"}, each(targets, func(target string) string { return "-target=" + target })...)...)
	created := regexp.MustCompile(`# (.+) will be created`).FindAllStringSubmatch(output, -1)
	return slices.Sorted(slices.Values(each(created, func(match []string) string { return match[1] })))
}

func runTerraform(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "terraform", args...)
	cmd.Dir = dir
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TF_") }), "CHECKPOINT_DISABLE=1")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("terraform %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}
