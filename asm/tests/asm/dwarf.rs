//! The debug information of an image, as other tools read it.

use gimli::{Dwarf, EndianSlice, LittleEndian};
use ipu_asm::{LinkOptions, MemoryFiles, Options, assemble, link};
use ipu_isa::Target;
use object::read::elf::ElfFile32;
use object::{Object, ObjectSection};

#[test]
fn the_unit_states_the_addresses_of_its_code() {
    let source = ".section .text.a, \"ax\"\nnop\n.section .text.b, \"ax\"\nnop\nnop\n";
    let files = MemoryFiles::new().with("a.S", source);
    let assembly = assemble("a.S", &files, &Options::new(Target::Ipu2)).unwrap();
    let bytes = link(&[assembly.object], &LinkOptions::new())
        .unwrap()
        .to_elf();

    let elf = ElfFile32::<object::LittleEndian>::parse(&*bytes).unwrap();
    let dwarf = Dwarf::load(|id| {
        let data = elf.section_by_name(id.name()).map(|section| section.data());
        data.unwrap_or(Ok(&[]))
            .map(|data| EndianSlice::new(data, LittleEndian))
    })
    .unwrap();
    let unit = dwarf.unit(dwarf.units().next().unwrap().unwrap()).unwrap();
    let range = dwarf.unit_ranges(&unit).unwrap().next().unwrap().unwrap();
    assert_eq!(range.begin..range.end, 0x4_c000..0x4_c00c);
}
