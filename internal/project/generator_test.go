package project

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

const emptyState = `{"version": 4, "serial": 1, "lineage": "a", "outputs": {}, "resources": []}`

// generator writes a root in which resources, data sources, locals and modules
// refer to each other at random, in every way that the language has.
type generator struct {
	*rand.Rand
	archive strings.Builder
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// draft is a module being written. Everything refers only to what came before it, so there is no cycle.
type draft struct {
	*generator
	native, overrides strings.Builder
	inJSON            []string

	values    []string // expressions
	blocks    []string // for depends_on
	resources []string // for replace_triggered_by
}

func (g *generator) module(dir string, depth int) {
	d := &draft{generator: g, values: []string{"1", "var.a", "var.b"}, blocks: []string{"", "", ""}}
	d.native.WriteString("variable \"a\" { default = 1 }\nvariable \"b\" { default = 1 }\n")
	for i := range 10 - 3*depth {
		switch name, kind := fmt.Sprint("n", i), g.IntN(8); {
		case i == 0 || kind > 4:
			d.resource(name)
		case kind == 0:
			d.local(name)
		case kind == 1:
			d.dataSource(name)
		case kind < 4 && depth < 2:
			g.module(dir+name+"/", depth+1)
			d.call(name)
		default:
			d.jsonResource(name)
		}
	}
	fmt.Fprintf(&d.native, "output \"a\" { value = %s }\noutput \"b\" {\nvalue = %s\n%s\n}\n", d.value(), d.value(), d.dependsOn())
	fmt.Fprintf(&g.archive, "-- %smain.tf --\n%s-- %[1]sa_override.tf --\n%[3]s-- %[1]smore.tf.json --\n[%[4]s]\n",
		dir, d.native.String(), d.overrides.String(), strings.Join(d.inJSON, ",\n"))
}

// value is an expression that uses something earlier, or only seems to.
func (d *draft) value() string {
	form := d.pick("@", "@", "[@]", `{ (jsonencode(@)) = 1 }`, `"a${jsonencode(@)}"`, "(<<-T\n  a ${jsonencode(@)}\n  T\n)",
		`"%{ if @ != null }a%{ endif }"`, "[for v in [@] : v]", "[for v in [1] : @]", "[@][*]", "try(@, 1)", "(true ? null : @)",
		`[for terraform_data in [{ n0 = 1 }] : terraform_data.n0]`, `"$${terraform_data.n0}"`)
	return strings.ReplaceAll(form, "@", d.pick(d.values...))
}

func (d *draft) dependsOn() string {
	address := d.pick("", d.pick(d.blocks...))
	if address != "" {
		address = d.pick(address, address, strconv.Quote(address))
	}
	return "depends_on = [" + address + "]"
}

// repetition gives a block's count or for_each, and the key of one of its instances.
func (d *draft) repetition() (line, key string) {
	line, key, _ = strings.Cut(d.pick("|", "|", "count = 2|[1]", `for_each = toset(["k", "$${odd} \"key\""])|["k"]`), "|")
	return line, key
}

func (d *draft) local(name string) {
	switch d.IntN(3) {
	case 0:
		d.inJSON = append(d.inJSON, fmt.Sprintf(`{"locals": {"//": "${terraform_data.n0}", %q: [%s]}}`, name, d.jsonValue()))
	case 1:
		fmt.Fprintf(&d.overrides, "locals { %s = %s }\n", name, d.value())
		fallthrough
	default:
		fmt.Fprintf(&d.native, "locals { %s = %s }\n", name, d.value())
	}
	d.values = append(d.values, "local."+name)
}

func (d *draft) dataSource(name string) {
	fmt.Fprintf(&d.native, "data \"terraform_remote_state\" %q {\nbackend = \"local\"\nconfig = { path = \"empty.tfstate\" }\ndefaults = { a = %s }\n%s\n}\n",
		name, d.value(), d.dependsOn())
	address := "data.terraform_remote_state." + name
	d.values, d.blocks = append(d.values, address+".outputs"), append(d.blocks, address)
}

func (d *draft) call(name string) {
	repeat, key := d.repetition()
	fmt.Fprintf(&d.native, "module %q {\nsource = \"./%[1]s\"\na = %s\nb = %s\n%s\n%s\n}\n", name, d.value(), d.value(), repeat, d.dependsOn())
	if d.IntN(3) == 0 {
		fmt.Fprintf(&d.overrides, "module %q { a = %s }\n", name, d.value())
	}
	call := "module." + name
	d.values, d.blocks = append(d.values, call+key+".a", call+d.pick(key+".b", key, "", "[*]")), append(d.blocks, call)
}

func (d *draft) resource(name string) {
	repeat, key := d.repetition()
	fmt.Fprintf(&d.native, "resource \"terraform_data\" %q {\ninput = %s\n%s\n%s\n%s\n}\n", name, d.value(), repeat, d.dependsOn(), d.nestedBlock())
	if d.IntN(3) == 0 {
		change := d.pick("input = "+d.value(), "depends_on = []", "lifecycle { prevent_destroy = true }", `provisioner "local-exec" { command = "true" }`)
		fmt.Fprintf(&d.overrides, "resource \"terraform_data\" %q {\n%s\n}\n", name, change)
	}
	d.addResource(name, key)
}

func (d *draft) nestedBlock() string {
	text := "jsonencode(" + d.value() + ")"
	choices := []string{
		"", "", "provisioner \"local-exec\" {\ncommand = " + text + "\n}",
		"lifecycle {\nprecondition {\ncondition = " + text + " != path.module\nerror_message = \"No.\"\n}\n}",
	}
	if len(d.resources) > 0 {
		choices = append(choices, "lifecycle { replace_triggered_by = ["+d.pick(d.resources...)+"] }")
	}
	return d.pick(choices...)
}

func (d *draft) jsonValue() string { return strconv.Quote("${" + d.value() + "}") }

func (d *draft) jsonResource(name string) {
	more := d.pick(`"count": 1`, `"lifecycle": {"replace_triggered_by": ["`+d.pick(d.resources...)+`"]}`, `"depends_on": ["`+d.pick(d.blocks[3:]...)+`"]`,
		`"provisioner": [{"local-exec": {"command": `+strconv.Quote("${jsonencode("+d.value()+")}")+`}}]`)
	d.inJSON = append(d.inJSON, fmt.Sprintf(`{"resource": {"terraform_data": {%q: {"//": "${terraform_data.n0}", "input": {"a": [%s]}, %s}}}}`, name, d.jsonValue(), more))
	if strings.HasPrefix(more, `"count"`) {
		d.addResource(name, "[0]")
	} else {
		d.addResource(name, "")
	}
}

func (d *draft) addResource(name, key string) {
	address := "terraform_data." + name
	use := d.pick(address+key+".id", "resource."+address+key+".id", address+"[*]", "["+address+key+"].*.id")
	d.values, d.blocks, d.resources = append(d.values, use), append(d.blocks, address), append(d.resources, address)
}
